package network

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/hatchery/hatchery/internal/protocol"
	"github.com/hatchery/hatchery/runtime/internal/network/policy"
)

const (
	// maxUDPMessage is what every resolver takes (RFC 1035, section 4.2.1).
	// A longer answer sends the guest to TCP.
	maxUDPMessage = 512
	// ttl is short, in seconds, so that caches in the guest follow a VPN.
	ttl = 10
)

func (n *Network) isDNS(to netip.AddrPort) bool { return to == netip.AddrPortFrom(n.link.DNS, 53) }

// receiveQuery answers a query that came by UDP. With too many under way it is
// dropped, and the guest's resolver asks again.
func (s *session) receiveQuery(key flowKey, query []byte) {
	if !s.lookups.take() {
		return
	}
	query = slices.Clone(query)
	go func() {
		defer s.lookups.release()
		if reply := s.reply(query, maxUDPMessage); reply != nil {
			s.sendUDP(key, reply)
		}
	}()
}

// serveDNS answers queries over TCP, where they are framed as our packets are.
func (s *session) serveDNS(conn net.Conn) {
	buf := new([protocol.MaxPacket]byte)
	for {
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		query, err := protocol.ReadFrame(conn, buf)
		if err != nil {
			return
		}
		reply := s.reply(query, protocol.MaxPacket)
		if reply == nil {
			return
		}
		if _, err := conn.Write(protocol.AppendFrame(nil, reply)); err != nil {
			return
		}
	}
}

// reply returns the answer to a query in at most limit bytes, or nil if it is
// not a query. Only its first question is read.
func (s *session) reply(query []byte, limit int) []byte {
	var parser dnsmessage.Parser
	head, err := parser.Start(query)
	if err != nil || head.Response {
		return nil
	}
	message := dnsmessage.Message{Header: dnsmessage.Header{
		ID: head.ID, OpCode: head.OpCode, Response: true, RecursionDesired: head.RecursionDesired, RecursionAvailable: true,
	}}
	if question, err := parser.Question(); err != nil || head.OpCode != 0 || question.Class != dnsmessage.ClassINET {
		message.RCode = dnsmessage.RCodeFormatError
	} else {
		message.Questions = []dnsmessage.Question{question}
		message.Answers, message.RCode = s.answerQuestion(question)
	}
	reply, err := message.Pack()
	if err != nil {
		message.RCode = dnsmessage.RCodeServerFailure
	}
	if message.Truncated = len(reply) > limit; message.Truncated || err != nil {
		message.Answers = nil
		reply, _ = message.Pack()
	}
	return reply
}

func (s *session) answerQuestion(question dnsmessage.Question) (answers []dnsmessage.Resource, code dnsmessage.RCode) {
	name, err := policy.CleanName(question.Name.String())
	if err != nil {
		return nil, dnsmessage.RCodeNameError
	}
	bodies, err := s.resolve(s.ctx, name, question.Type)
	lookupErr, _ := errors.AsType[*net.DNSError](err)
	_, denied := errors.AsType[policy.Denial](err)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return nil, dnsmessage.RCodeNotImplemented
	case denied, lookupErr != nil && lookupErr.IsNotFound:
		code = dnsmessage.RCodeNameError
	case err != nil:
		code = dnsmessage.RCodeServerFailure
	}
	if err != nil || len(bodies) > 0 {
		s.record(destination{network: "dns", name: name}, "", err)
	}
	for _, body := range bodies {
		answers = append(answers, dnsmessage.Resource{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: ttl},
			Body:   body,
		})
	}
	return answers, code
}
