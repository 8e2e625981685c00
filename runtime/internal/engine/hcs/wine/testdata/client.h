// The stand-in's objects, and its connection to the service.
//
// A request is one connection that carries four NUL-terminated fields: a verb,
// a handle's number and two arguments. Two replies follow, each an HRESULT in
// eight hex digits, a document and a NUL: whether the call began, and its verdict.

#include <winsock2.h>
#include <windows.h>
#include <stdio.h>
#include <stdlib.h>

#define HCS_E_OPERATION_TIMEOUT ((HRESULT)0x80370118)
#define HCS_E_SERVICE_NOT_AVAILABLE ((HRESULT)0x80370114)
#define HCS_E_SERVICE_DISCONNECT ((HRESULT)0x8037011E)

enum kind { OPERATION, SYSTEM, DOCUMENT };
static const char *const kind_names[] = {"operation", "system handle", "result document"};

// Objects are never freed, so that a stale handle is always recognised.
struct object {
	struct object *next;
	enum kind kind;
	BOOL closed;
	// A system's open connection is its handle, so that it closes if the process
	// dies. An operation has one while its verdict is outstanding.
	SOCKET socket;
	WCHAR number[16];      // a system's, in the service
	LONG calls;            // on a system, in progress
	struct object *system; // that an operation holds busy
	HLOCAL memory;         // a document's
};

static struct object *objects;
static SRWLOCK lock = SRWLOCK_INIT;

static struct object *new_object(enum kind kind) {
	struct object *o = calloc(1, sizeof *o);
	o->kind = kind;
	o->socket = INVALID_SOCKET;
	AcquireSRWLockExclusive(&lock);
	o->next = objects;
	objects = o;
	ReleaseSRWLockExclusive(&lock);
	return o;
}

static void send_field(SOCKET s, PCWSTR text) {
	text = text ? text : L"";
	int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
	char *bytes = malloc(size);
	WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, size, NULL, NULL);
	send(s, bytes, size, 0);
	free(bytes);
}

// Documents all have one unlikely size and end in their object's address. By
// that, is_freed tells one from whatever took its place on the heap.
enum { DOCUMENT_CHARS = 8191, DOCUMENT_BYTES = 2 * DOCUMENT_CHARS + 2 + sizeof(void *) };

static struct object **mark_of(HLOCAL memory) { return (struct object **)((char *)memory + DOCUMENT_BYTES) - 1; }

static BOOL is_freed(struct object *o) {
	return !HeapValidate(GetProcessHeap(), 0, o->memory) || LocalSize(o->memory) != DOCUMENT_BYTES || *mark_of(o->memory) != o;
}

static PWSTR new_document(PCWSTR text) {
	struct object *o = new_object(DOCUMENT);
	o->memory = LocalAlloc(LPTR, DOCUMENT_BYTES);
	*mark_of(o->memory) = o;
	return wcscpy(o->memory, text);
}

// receive reads one reply. The text, if wanted, has room for DOCUMENT_CHARS.
static HRESULT receive(SOCKET s, PWSTR text) {
	char reply[DOCUMENT_CHARS];
	int n = 0;
	do {
		if (n == sizeof reply || recv(s, reply + n, 1, 0) != 1)
			return HCS_E_SERVICE_DISCONNECT;
	} while (reply[n++]);
	if (text)
		MultiByteToWideChar(CP_UTF8, 0, reply + 8, -1, text, DOCUMENT_CHARS);
	reply[8] = 0;
	return strtoul(reply, NULL, 16);
}

// begin sends a request. On success the connection is left in *out for the verdict.
static HRESULT begin(SOCKET *out, PCWSTR verb, struct object *system, PCWSTR a, PCWSTR b) {
	WSADATA winsock;
	WSAStartup(MAKEWORD(2, 2), &winsock);
	struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	address.sin_port = htons(GetPrivateProfileIntW(L"service", L"port", 0, L"computecore.ini"));
	SOCKET s = WSASocketW(AF_INET, SOCK_STREAM, 0, NULL, 0, WSA_FLAG_NO_HANDLE_INHERIT);
	HRESULT hr = HCS_E_SERVICE_NOT_AVAILABLE;
	if (connect(s, (struct sockaddr *)&address, sizeof address) == 0) {
		send_field(s, verb);
		send_field(s, system ? system->number : NULL);
		send_field(s, a);
		send_field(s, b);
		hr = receive(s, NULL);
	}
	if (FAILED(hr))
		closesocket(s);
	else
		*out = s;
	return hr;
}

static BOOL is_readable(SOCKET s, DWORD timeout) {
	WSAPOLLFD wanted = {s, POLLRDNORM, 0};
	return WSAPoll(&wanted, 1, timeout == INFINITE ? -1 : (INT)timeout) != 0;
}

// finish reads the verdict and ends the request.
static HRESULT finish(SOCKET s, PWSTR *document) {
	WCHAR text[DOCUMENT_CHARS] = L"";
	HRESULT hr = receive(s, text);
	closesocket(s);
	if (document)
		*document = *text ? new_document(text) : NULL;
	return hr;
}

static HRESULT call(PCWSTR verb, PCWSTR a, PCWSTR b, PWSTR *document) {
	SOCKET s;
	HRESULT hr = begin(&s, verb, NULL, a, b);
	return FAILED(hr) ? hr : finish(s, document);
}
