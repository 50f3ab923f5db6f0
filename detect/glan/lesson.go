package glan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"github.com/stancestream/stancestream"
)

// Lesson is what a model that was trained on another detector's verdicts knows of that teacher. It holds hashes and numbers only.
type Lesson struct {
	// Teacher is the detector's id. Method and Model are its too.
	Teacher string `json:"teacher"`
	Method  string `json:"method"`
	Model   string `json:"model"`
	// Targets is keyed by name.
	Targets map[string]Exam `json:"targets"`
}

// Exam is how a model did against its teacher on one target.
type Exam struct {
	// Question is what the teacher was asked, as the function of that name gives it.
	Question uint64 `json:"question"`
	// Threads are all that the teacher's verdicts came from, held out or not, in the order of their ThreadHash.
	Threads []uint64 `json:"threads"`
	// Answers are those on the held-out threads.
	Answers []Answer `json:"answers"`
}

// Answer is one held-out comment.
type Answer struct {
	Thread uint64 `json:"thread"`
	// Confidence is the probability of the model's verdict.
	Confidence float64 `json:"confidence"`
	Agrees     bool    `json:"agrees"`
}

// ThreadHash stands for a thread in a Lesson.
func ThreadHash(thread stancestream.ThreadKey) uint64 {
	return xxhash.Sum64String(thread.PartitionKey())
}

// Question changes with all that a teacher reads of a target, and not with which comments it selects.
func Question(target *stancestream.Target) uint64 {
	return xxhash.Sum64(fmt.Appendf(nil, "%q %q %q %q", target.Subject(), target.Description, target.Examples, target.Prompts()))
}

// Teaches reports whether the lesson is about the target as it is now defined.
func (l *Lesson) Teaches(target *stancestream.Target) bool {
	exam, found := l.Targets[target.Name]
	return found && exam.Question == Question(target)
}

// ReadLesson fails for a model that was trained on labels.
func (m *Model) ReadLesson() (*Lesson, error) {
	content, err := os.ReadFile(filepath.Join(m.Folder, LessonFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf(`the model %s was trained on labels, so its agreement with TamGraph is unknown; judge some threads with TamGraph, and use "train stored"`, m.Folder)
	}
	lesson := &Lesson{}
	if err == nil {
		err = json.Unmarshal(content, lesson)
	}
	if err != nil {
		return nil, fmt.Errorf("the GLAN model %s: read %s: %w", m.Folder, LessonFile, err)
	}
	return lesson, nil
}
