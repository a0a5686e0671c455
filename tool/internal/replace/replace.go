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
	// InCode says that the file is a program, in which \n means nothing outside a string.
	InCode bool `json:"-"`
	// Discreet keeps the file's words out of the notes on All.
	Discreet bool `json:"-"`
}

// Result is the outcome of [Apply].
type Result struct {
	Content string
	// Changes turn the original into Content. They are in order.
	Changes []udiff.Edit
	// Notes tell the model, in sentences, where an edit was not made just as it was written.
	Notes []string
	// unforeseen has the indexes of those Changes whose outcome the model cannot be sure of.
	unforeseen []int
}

// RefusalError is the error for edits that do not fit a file. It is written for the model.
type RefusalError struct {
	full string
	// Brief lacks the excerpts, and is for a model that is shown the whole file.
	Brief string
	// NeedsFile says that no excerpt could show what the model has got wrong.
	NeedsFile bool
}

func (r *RefusalError) Error() string { return r.full }

// add appends the fault of one edit.
func (r *RefusalError) add(index int, fault error) {
	brief := fault.Error()
	if own, ok := errors.AsType[*RefusalError](fault); ok {
		brief = own.Brief
		r.NeedsFile = r.NeedsFile || own.NeedsFile
	}
	r.full = strings.TrimPrefix(fmt.Sprintf("%s\nedits[%d].%s", r.full, index, fault), "\n")
	r.Brief = strings.TrimPrefix(fmt.Sprintf("%s\nedits[%d].%s", r.Brief, index, brief), "\n")
}

// outcome is what one edit comes to.
type outcome struct {
	changes []udiff.Edit
	notes   []string
	// unforeseen says that the changes may differ from the model's picture of them.
	unforeseen bool
}

// planned is a change, with the edit that it comes from.
type planned struct {
	udiff.Edit
	index      int
	unforeseen bool
}

// Apply matches every edit against content and makes them all, or none. Its
// errors are written for the model.
func Apply(content string, edits []Edit) (Result, error) {
	if len(edits) > 0 && !slices.ContainsFunc(edits, Edit.changesText) {
		return Result{}, errors.New("oldText and newText are the same. " +
			"Give the text as it is now in oldText, and as it should become in newText")
	}
	changes, notes, err := plan(content, edits)
	if err != nil {
		return Result{}, err
	}
	slices.SortStableFunc(changes, func(a, b planned) int { return cmp.Compare(a.Start, b.Start) })
	// An edit that is given twice is made once.
	changes = slices.CompactFunc(changes, func(a, b planned) bool { return a.Edit == b.Edit })
	result := Result{Notes: notes}
	for i, change := range changes {
		if i > 0 && (change.Start < changes[i-1].End || change.Start == changes[i-1].Start) {
			return Result{}, fmt.Errorf("edits[%d] and edits[%d] overlap at line %d; make them one edit",
				changes[i-1].index, change.index, lineAt(content, change.Start))
		}
		result.Changes = append(result.Changes, change.Edit)
		if change.unforeseen {
			result.unforeseen = append(result.unforeseen, i)
		}
	}
	result.Content, err = udiff.Apply(content, result.Changes)
	if err != nil {
		return Result{}, err
	}
	if result.Content == content {
		return Result{}, errors.New("the file already reads as newText does, so this edit is done; do not repeat it")
	}
	return result, nil
}

func (e Edit) changesText() bool { return e.Old != e.New }

// plan works out the changes of all edits, or returns a [Refusal].
func plan(content string, edits []Edit) (changes []planned, notes []string, err error) {
	file := &file{content: content}
	refusal := &RefusalError{}
	faults := 0
	firstWithFault := map[string]int{}
	for i, edit := range edits {
		if !edit.changesText() {
			notes = append(notes, fmt.Sprintf("edits[%d] was left out, since its oldText and newText are the same.", i))
			continue
		}
		done, err := file.carryOut(edit)
		if err != nil {
			// A model that invents several edits would get one excerpt for each.
			if first, seen := firstWithFault[err.Error()]; seen {
				err = fmt.Errorf("oldText has the same fault as edits[%d]", first)
			} else {
				firstWithFault[err.Error()] = i
			}
			refusal.add(i, err)
			faults++
		}
		if faults == maxFaults {
			break
		}
		for _, change := range done.changes {
			changes = append(changes, planned{change, i, done.unforeseen})
		}
		for _, note := range done.notes {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	if faults > 0 {
		return nil, nil, refusal
	}
	return changes, notes, nil
}

// errNoMatch means that a text is nowhere in the file.
var errNoMatch = errors.New("oldText is not in the file")

// carryOut takes an edit as it is written, and looks for a slip only if that finds nothing.
func (f *file) carryOut(edit Edit) (outcome, error) {
	if edit.Old == "" && f.content != "" {
		return outcome{}, f.noPlace()
	}
	if edit.Old == "" {
		return outcome{changes: []udiff.Edit{{New: edit.New}}}, nil
	}
	if edit.All {
		if done, err := f.changeAll(edit); !errors.Is(err, errNoMatch) {
			return done, err
		}
	}
	change, level, err := f.change(edit)
	if errors.Is(err, errNoMatch) {
		return f.changeDespiteSlip(edit)
	}
	if err != nil {
		return outcome{}, err
	}
	if mended, ok := f.withLineBreaks(edit, change); ok {
		change, level, err = f.change(mended)
		return f.outcomeOf(change, level, "newText had \\n for its line breaks, and got real ones."), err
	}
	return f.outcomeOf(change, level, ""), nil
}

// outcomeOf describes a change that was found at a level. Slip is a sentence on what was mended, if anything.
func (f *file) outcomeOf(change udiff.Edit, level level, slip string) outcome {
	done := outcome{changes: []udiff.Edit{change}}
	if slip != "" {
		done.notes = append(done.notes, slip)
	}
	if level == indentation {
		done.notes = append(done.notes, "oldText was indented differently from the file, so newText was re-indented to fit.")
	}
	done.unforeseen = slip != "" || level >= typography || f.splitsWord(span{change.Start, change.End})
	return done
}

// change locates an edit as strictly as it can, and works out its new bytes.
func (f *file) change(edit Edit) (udiff.Edit, level, error) {
	for level := exact; level <= indentation; level++ {
		if level == lineEndings {
			edit.Old = strings.TrimPrefix(edit.Old, byteOrderMark)
			edit.New = strings.TrimPrefix(edit.New, byteOrderMark)
		}
		matches := f.find(edit.Old, level)
		if len(matches) > 1 {
			return udiff.Edit{}, level, ambiguous(f.content, matches, level)
		}
		if len(matches) == 1 {
			change, err := f.rewrite(matches[0], edit, level)
			if !errors.Is(err, errOtherNesting) {
				return change, level, err
			}
		}
	}
	return udiff.Edit{}, exact, errNoMatch
}

func lineAt(content string, offset int) int { return strings.Count(content[:offset], "\n") + 1 }
