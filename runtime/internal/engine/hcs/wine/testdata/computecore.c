// A stand-in for Windows' computecore.dll, for tests under Wine.
//
// Like the real one it is the client of a service: here the Go package standin,
// on the loopback port that computecore.ini names. The service keeps the VMs.
// This file keeps what belongs to one process (operations, handles and result
// documents), and reports each misuse of them to the service.

#include "client.h"

#define API __declspec(dllexport)

// The rules.

static HRESULT violation(const char *rule, enum kind kind) {
	WCHAR text[200];
	swprintf(text, ARRAYSIZE(text), L"%hs: %hs", kind_names[kind], rule);
	call(L"violation", text, NULL, NULL);
	return E_INVALIDARG;
}

static BOOL is_open(struct object *handle, enum kind kind) {
	AcquireSRWLockShared(&lock);
	struct object *o = objects;
	while (o && o != handle)
		o = o->next;
	ReleaseSRWLockShared(&lock);
	if (o && o->kind == kind && !o->closed)
		return TRUE;
	violation("used, but not open", kind);
	return FALSE;
}

static HRESULT begin_operation(struct object *operation, PCWSTR verb, struct object *system, PCWSTR a, PCWSTR b) {
	if (!is_open(operation, OPERATION))
		return E_INVALIDARG;
	if (operation->socket != INVALID_SOCKET)
		return violation("begun while it is in progress", OPERATION);
	HRESULT hr = begin(&operation->socket, verb, system, a, b);
	if (SUCCEEDED(hr) && (operation->system = system))
		InterlockedIncrement(&system->calls);
	return hr;
}

static HRESULT begin_on_system(struct object *system, struct object *operation, PCWSTR verb, PCWSTR options) {
	if (!is_open(system, SYSTEM))
		return E_INVALIDARG;
	return options ? violation("given options, which must be NULL", SYSTEM) : begin_operation(operation, verb, system, NULL, NULL);
}

static HRESULT new_system(struct object **out, PCWSTR verb, PCWSTR id) {
	SOCKET s;
	WCHAR number[DOCUMENT_CHARS] = L"";
	HRESULT hr = begin(&s, verb, NULL, id, NULL);
	if (FAILED(hr))
		return hr;
	if (FAILED(hr = receive(s, number))) {
		closesocket(s);
		return hr;
	}
	*out = new_object(SYSTEM);
	(*out)->socket = s;
	wcsncpy((*out)->number, number, ARRAYSIZE((*out)->number) - 1);
	return S_OK;
}

// serve_console plays the VM's worker process, which makes the pipe of COM1.
static DWORD WINAPI serve_console(void *argument) {
	struct object *system = argument;
	SOCKET s;
	WCHAR name[DOCUMENT_CHARS];
	if (FAILED(begin(&s, L"console", system, NULL, NULL)))
		return 1;
	if (SUCCEEDED(receive(s, name))) {
		HANDLE pipe = CreateNamedPipeW(name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED, PIPE_TYPE_BYTE, 1, 65536, 65536, 0, NULL);
		OVERLAPPED io = {.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL)};
		char bytes[4096];
		DWORD written;
		if (!ConnectNamedPipe(pipe, &io) && GetLastError() == ERROR_IO_PENDING)
			while (WaitForSingleObject(io.hEvent, 10) == WAIT_TIMEOUT && !system->closed) {}
		for (int n; (n = recv(s, bytes, sizeof bytes, 0)) > 0;)
			if (!WriteFile(pipe, bytes, n, NULL, &io) && GetLastError() == ERROR_IO_PENDING)
				GetOverlappedResult(pipe, &io, &written, TRUE);
		CloseHandle(pipe);
		CloseHandle(io.hEvent);
	}
	closesocket(s);
	return 0;
}

// The API.

API struct object *HcsCreateOperation(void *context, void *callback) {
	if (context || callback)
		violation("given a callback, which this stand-in never calls", OPERATION);
	return FAILED(call(L"operation", NULL, NULL, NULL)) ? NULL : new_object(OPERATION);
}

API void HcsCloseOperation(struct object *operation) {
	if (!is_open(operation, OPERATION))
		return;
	if (operation->socket != INVALID_SOCKET)
		violation("closed before its verdict", OPERATION);
	operation->closed = TRUE;
}

API HRESULT HcsWaitForOperationResult(struct object *operation, DWORD timeout, PWSTR *document) {
	if (!is_open(operation, OPERATION))
		return E_INVALIDARG;
	if (operation->socket == INVALID_SOCKET)
		return violation("awaited, but not in progress", OPERATION);
	HRESULT hr = call(L"wait", NULL, NULL, NULL);
	if (FAILED(hr))
		return hr;
	if (!is_readable(operation->socket, timeout))
		return HCS_E_OPERATION_TIMEOUT;
	hr = finish(operation->socket, document);
	operation->socket = INVALID_SOCKET;
	if (operation->system)
		InterlockedDecrement(&operation->system->calls);
	return hr;
}

API HRESULT HcsEnumerateComputeSystems(PCWSTR query, struct object *operation) {
	return begin_operation(operation, L"enumerate", NULL, query, NULL);
}

// The handle is given out even if the creation fails, as Windows can do.
API HRESULT HcsCreateComputeSystem(PCWSTR id, PCWSTR document, struct object *operation, void *security, struct object **system) {
	if (!id || !document || security || !system)
		return violation("created with a wrong argument", SYSTEM);
	HRESULT hr = new_system(system, L"handle", NULL);
	return FAILED(hr) ? hr : begin_operation(operation, L"create", *system, id, document);
}

API HRESULT HcsOpenComputeSystem(PCWSTR id, DWORD access, struct object **system) {
	if (!id || access != GENERIC_ALL || !system)
		return violation("opened with a wrong argument", SYSTEM);
	return new_system(system, L"open", id);
}

API void HcsCloseComputeSystem(struct object *system) {
	if (!is_open(system, SYSTEM))
		return;
	if (system->calls)
		violation("closed while a call uses it", SYSTEM);
	system->closed = TRUE;
	shutdown(system->socket, SD_SEND);
	finish(system->socket, NULL); // The service hangs up once it has let go.
}

API HRESULT HcsStartComputeSystem(struct object *system, struct object *operation, PCWSTR options) {
	HRESULT hr = begin_on_system(system, operation, L"start", options);
	if (SUCCEEDED(hr))
		CloseHandle(CreateThread(NULL, 0, serve_console, system, 0, NULL));
	return hr;
}

API HRESULT HcsTerminateComputeSystem(struct object *system, struct object *operation, PCWSTR options) {
	return begin_on_system(system, operation, L"terminate", options);
}

API HRESULT HcsGetComputeSystemProperties(struct object *system, struct object *operation, PCWSTR query) {
	return begin_on_system(system, operation, L"properties", query);
}

API HRESULT HcsWaitForComputeSystemExit(struct object *system, DWORD timeout, PWSTR *document) {
	if (!is_open(system, SYSTEM))
		return E_INVALIDARG;
	InterlockedIncrement(&system->calls);
	SOCKET s;
	HRESULT hr = begin(&s, L"exit", system, NULL, NULL);
	if (SUCCEEDED(hr) && is_readable(s, timeout)) {
		hr = finish(s, document);
	} else if (SUCCEEDED(hr)) {
		closesocket(s);
		hr = HCS_E_OPERATION_TIMEOUT;
	}
	InterlockedDecrement(&system->calls);
	return hr;
}

API HRESULT HcsGrantVmAccess(PCWSTR id, PCWSTR path) { return call(L"grant", id, path, NULL); }

API HRESULT HcsRevokeVmAccess(PCWSTR id, PCWSTR path) { return call(L"revoke", id, path, NULL); }

// What Windows does not have.

// StandInListen says which loopback address replaces a Hyper-V socket.
API HRESULT StandInListen(PCWSTR service, PCWSTR address) { return call(L"listen", service, address, NULL); }

// StandInFail makes a later call fail. See the Go type standin.Fault.
API HRESULT StandInFail(PCWSTR fault) { return call(L"fail", fault, NULL, NULL); }

// StandInAudit returns, and forgets, every broken rule and all that is still held.
API HRESULT StandInAudit(PWSTR report, DWORD size) {
	for (struct object *o = objects; o; o = o->next) {
		if (!o->closed && (o->kind != DOCUMENT || !is_freed(o)))
			violation("never released", o->kind);
		o->closed = TRUE;
	}
	SOCKET s;
	HRESULT hr = size < DOCUMENT_CHARS ? E_INVALIDARG : begin(&s, L"audit", NULL, NULL, NULL);
	if (SUCCEEDED(hr)) {
		hr = receive(s, report);
		closesocket(s);
	}
	return hr;
}
