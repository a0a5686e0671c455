// Package replace finds a model's text in a file and replaces it, changing no
// other byte.
package replace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxFaults is as many failed edits as are explained at once.
const maxFaults = 4

// Edit asks for the one place that reads Old to read New.
type Edit struct {
	Old string `json:"oldText"`
	New string `json:"newText"`
	// All asks for every place that reads Old instead.
	All bool `json:"replaceAll"`
}

// Result is the outcome of [Apply].
type Result struct {
	Content string
	// Changes turn the original into Content. They are in order.
	Changes []udiff.Edit
	// Reindented means that some new text was fitted to the file's indentation.
	Reindented bool
}

// Apply matches every edit against content and makes them all, or none. Its
// errors are written for the model.
func Apply(content string, edits []Edit) (Result, error) {
	type numbered struct {
		udiff.Edit
		index int
	}
	file := &file{content: content}
	var result Result
	var changes []numbered
	var faults []error
	firstWithFault := map[string]int{}
	for i, edit := range edits {
		if everywhere := file.changeAll(edit); len(everywhere) > 1 {
			for _, change := range everywhere {
				changes = append(changes, numbered{change, i})
			}
			continue
		}
		change, level, err := file.change(edit)
		if err != nil {
			// A model that invents several edits would get one excerpt for each.
			if first, seen := firstWithFault[err.Error()]; seen {
				err = fmt.Errorf("oldText has the same fault as edits[%d]", first)
			} else {
				firstWithFault[err.Error()] = i
			}
			faults = append(faults, fmt.Errorf("edits[%d].%w", i, err))
			if len(faults) == maxFaults {
				break
			}
		}
		changes = append(changes, numbered{change, i})
		result.Reindented = result.Reindented || level == indentation
	}
	if faults != nil {
		return Result{}, errors.Join(faults...)
	}
	slices.SortStableFunc(changes, func(a, b numbered) int { return cmp.Compare(a.Start, b.Start) })
	for i, change := range changes {
		if i > 0 && (change.Start < changes[i-1].End || change.Start == changes[i-1].Start) {
			return Result{}, fmt.Errorf("edits[%d] and edits[%d] overlap at line %d; make them one edit",
				changes[i-1].index, change.index, lineAt(content, change.Start))
		}
		result.Changes = append(result.Changes, change.Edit)
	}
	var err error
	result.Content, err = udiff.Apply(content, result.Changes)
	if err != nil {
		return Result{}, err
	}
	if result.Content == content {
		return Result{}, errors.New("the file already reads as newText does")
	}
	return result, nil
}

// changeAll returns a change for each place that an edit with All matches. It overlooks only the
// kind of line ending, since a loose match in many places could not be checked.
func (f *file) changeAll(edit Edit) []udiff.Edit {
	if !edit.All || edit.Old == "" {
		return nil
	}
	if f.endingNear(0) == "\r\n" && !strings.Contains(edit.Old+edit.New, "\r") {
		edit.Old = strings.ReplaceAll(edit.Old, "\n", "\r\n")
		edit.New = strings.ReplaceAll(edit.New, "\n", "\r\n")
	}
	var changes []udiff.Edit
	end := 0
	for {
		skipped := strings.Index(f.content[end:], edit.Old)
		if skipped < 0 {
			return changes
		}
		start := end + skipped
		end = start + len(edit.Old)
		changes = append(changes, udiff.Edit{Start: start, End: end, New: edit.New})
	}
}

// change locates an edit as strictly as it can, and works out its new bytes.
func (f *file) change(edit Edit) (udiff.Edit, level, error) {
	if edit.Old == "" {
		if f.content != "" {
			return udiff.Edit{}, exact, errors.New("oldText is empty; to insert, give a neighbouring line in both oldText and newText")
		}
		return udiff.Edit{New: edit.New}, exact, nil
	}
	for level := exact; level <= indentation; level++ {
		if level == lineEndings {
			edit.Old = strings.TrimPrefix(edit.Old, byteOrderMark)
			edit.New = strings.TrimPrefix(edit.New, byteOrderMark)
		}
		matches := f.find(edit.Old, level)
		if len(matches) > 1 {
			return udiff.Edit{}, level, ambiguous(f.content, matches)
		}
		if len(matches) == 1 {
			change, err := f.rewrite(matches[0], edit, level)
			if !errors.Is(err, errOtherNesting) {
				return change, level, err
			}
		}
	}
	return udiff.Edit{}, exact, f.notFound(edit)
}

func lineAt(content string, offset int) int { return strings.Count(content[:offset], "\n") + 1 }
