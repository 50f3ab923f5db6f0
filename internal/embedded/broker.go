package embedded

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const trimInterval = 2 * time.Second

// groupStateFiles hold kfake's committed offsets and group members.
var groupStateFiles = []string{"groups.log", "session_state.json"}

// startBroker runs kfake as a queue: an event stays until it is committed, and
// goes soon after.
func startBroker(h hosted, _ chan<- error) (func(), error) {
	dir := filepath.Join(h.dataDir, brokerServer)
	// After a restart kfake numbers an emptied partition from 0 again, so an old
	// commit would skip new events. Without commits a group reads what is left,
	// which is only what had not been trimmed yet.
	for _, name := range groupStateFiles {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	cluster, err := kfake.NewCluster(
		kfake.Ports(h.port), kfake.DataDir(dir), kfake.SyncWrites(),
		kfake.EnableSASL(), kfake.Superuser("PLAIN", User, h.password),
		kfake.WithLogger(kfake.BasicLogger(os.Stderr, kfake.LogLevelWarn)),
	)
	if err != nil {
		return nil, err
	}
	trimmer := &trimmer{cluster: cluster}
	cluster.ControlKey(int16(kmsg.OffsetCommit), trimmer.noteGroup)
	go func() {
		for range time.Tick(trimInterval) {
			trimmer.trim()
		}
	}()
	return func() {
		trimmer.trim()
		cluster.Close()
	}, nil
}

// trimmer deletes committed events. A namespace's topic and group share its
// name; any other reader of the topic is only a guest.
type trimmer struct {
	cluster *kfake.Cluster
	groups  sync.Map
}

func (t *trimmer) noteGroup(request kmsg.Request) (kmsg.Response, error, bool) { //nolint:revive // kfake's signature.
	t.cluster.KeepControl()
	if commit, ok := request.(*kmsg.OffsetCommitRequest); ok {
		t.groups.Store(commit.Group, true)
	}
	return nil, nil, false
}

func (t *trimmer) trim() {
	for key := range t.groups.Range {
		namespace, _ := key.(string)
		group := t.cluster.GroupInfo(namespace)
		if group == nil {
			continue
		}
		for partition, commit := range group.Commits[namespace] {
			if info := t.cluster.PartitionInfo(namespace, partition); info != nil && commit.Offset > info.LogStartOffset {
				_ = t.cluster.DeleteRecords(namespace, partition, commit.Offset) // Tried again at the next tick.
			}
		}
	}
}
