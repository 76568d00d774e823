package supervisor

import (
	"fmt"
	"os"

	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/text"
)

const (
	// A reserve file is given up to make room for the outcome on a full disk.
	reserveFile  = "reserve"
	reserveSize  = 64 << 10
	maxSurvivors = 10
)

func (s *supervisor) keepReserve() {
	_ = os.WriteFile(s.dir.Path(reserveFile), make([]byte, reserveSize), 0o600) // without one, publishOutcome waits
}

func (s *supervisor) publish() error {
	s.status.SumUpChecks()
	defer ring()
	status, err := redact.Fields(s.secrets, s.status, "workspace_path", "root", "mixed") // the daemon looks for files there
	if err != nil {
		return err
	}
	return s.dir.WriteStatus(status)
}

// say puts one of deputy's own steps in the activity log.
func (s *supervisor) say(format string, args ...any) {
	s.spoke.Store(true)
	s.activity.Add("deputy", fmt.Sprintf(format, args...))
	_ = s.activity.Flush() // a full disk also fails the next status, which is reported
}

// note tells the reviewer something, in the evidence and the activity log.
func (s *supervisor) note(note string) {
	s.say("%s", note)
	s.status.Note(s.secrets.String(note))
}

func (s *supervisor) noteSurvivors(survivors []proc.Survivor) {
	for _, survivor := range survivors[:min(len(survivors), maxSurvivors-len(s.status.Lingering))] {
		name := fmt.Sprintf("%d (%s)", survivor.PID, text.Line(survivor.Name, 50))
		s.say("process %s could not be ended", name)
		s.status.Lingering, s.status.Survivors = append(s.status.Lingering, survivor), append(s.status.Survivors, name)
	}
}
