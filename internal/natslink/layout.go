package natslink

// Every subject and stream, and what a node may do with them.

import (
	"strings"
	"time"
)

const (
	// The key-value buckets, each with a key for each node.
	presenceBucket  = "berth_presence"
	directoryBucket = "berth_directory"

	// seenPrefix+NODE is where the server repeats each write of a node's presence.
	seenPrefix  = "berth.seen."
	inboxPrefix = "_INBOX.berth."

	// maxPayload is the servers' limit on a message, and maxValue ours, which an unconfigured server takes too.
	maxPayload, maxValue = 1 << 20, 1<<20 - 4<<10

	maxPresence = 1 << 10

	// DuplicateWindow is how long a stream remembers a message's id. Nothing depends on it.
	DuplicateWindow = 2 * time.Second
)

func bucketStream(bucket string) string  { return "KV_" + bucket }
func key(bucket, node string) string     { return "$KV." + bucket + "." + node }
func wireSubject(from, to string) string { return "berth.wire." + from + "." + to }
func mailStream(node string) string      { return "berth_mail_" + node }

// mailSubject is where a node stores a packet, and postSubject where its stream repeats it.
func mailSubject(from, to, slot string) string { return "berth.mail." + from + "." + to + "." + slot }
func postSubject(from, to, slot string) string { return "berth.post." + from + "." + to + "." + slot }

func getSubject(stream, subject string) string { return "$JS.API.DIRECT.GET." + stream + "." + subject }
func streamAPI(verb, stream string) string     { return "$JS.API.STREAM." + verb + "." + stream }

// imported returns what a subject is called in a node's account, where the server would itself answer the API for streams.
func imported(subject string) string {
	return strings.Replace(subject, "$JS.API.STREAM.", "berth.stream.", 1)
}

// callSubject is what wireSubject becomes in its receiver's account. What one account imports
// as a service another cannot as a stream, so the receiver exports a service of its own. A mapping
// joins the two; if the import did, the server would take it for a cycle.
func callSubject(from, to string) string { return "berth.call." + from + "." + to }

// rights returns all the subjects that a node may send to and listen on, but for its inbox and its calls.
//
// Permissions alone would not hold it to them, since NATS does not check a
// request's reply subject. So each node has an account of its own, which imports
// just these, and where its replies stay. Nor may it create a stream or a consumer,
// whose subjects, republishing, sources or deliveries could be another node's.
func rights(node string) (send, listen []string) {
	return []string{
			wireSubject(node, "*"),
			key(presenceBucket, node),
			key(directoryBucket, node),
			mailSubject(node, "*", "*"),
			streamAPI("INFO", bucketStream(presenceBucket)),
			streamAPI("PURGE", mailStream(node)),
			getSubject(bucketStream(presenceBucket), key(presenceBucket, "*")),
			getSubject(bucketStream(directoryBucket), key(directoryBucket, "*")),
			getSubject("*", mailSubject("*", node, "*")),
			getSubject(mailStream(node), mailSubject(node, "*", "*")),
		}, []string{
			postSubject("*", node, "*"),
			seenPrefix + "*",
		}
}

// A stream is a JetStream stream's configuration.
type stream struct {
	Name       string            `json:"name"`
	Subjects   []string          `json:"subjects"`
	Republish  map[string]string `json:"republish,omitempty"`
	Replicas   int               `json:"num_replicas"`
	Storage    string            `json:"storage"`
	PerSubject int               `json:"max_msgs_per_subject"`
	MaxBytes   int64             `json:"max_bytes,omitempty"`
	MaxSize    int               `json:"max_msg_size"`
	Discard    string            `json:"discard"`
	Duplicates time.Duration     `json:"duplicate_window"`
	Direct     bool              `json:"allow_direct"`
}

// streams returns the buckets, and the mail streams of nodes. None allows
// rollups or schedules, with which one key's writer could change the others.
func streams(replicas int, nodes ...string) []stream {
	keyed := func(name, subject, repeat string) stream {
		s := stream{
			Name: name, Subjects: []string{subject}, Replicas: replicas, Storage: "file", PerSubject: 1,
			MaxSize: maxPayload, Discard: "new", Duplicates: DuplicateWindow, Direct: true,
		}
		if repeat != "" {
			s.Republish = map[string]string{"src": subject, "dest": repeat}
		}
		return s
	}
	all := []stream{
		keyed(bucketStream(presenceBucket), key(presenceBucket, ">"), seenPrefix+">"),
		keyed(bucketStream(directoryBucket), key(directoryBucket, ">"), ""),
	}
	all[0].MaxSize = maxPresence // every node gets each of those
	for _, node := range nodes {
		s := keyed(mailStream(node), "berth.mail."+node+".>", "berth.post."+node+".>")
		s.MaxBytes, s.Discard = maxMailBytes, "old"
		all = append(all, s)
	}
	return all
}
