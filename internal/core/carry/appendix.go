package carry

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
)

// heading stands between a summary and its appendix.
const heading = "\n\n[Added by pith]\n"

// leastPart is the size in bytes below which a part of a text is of no use.
const leastPart = 400

// WithoutAppendix returns a new summary without the appendix of the earlier one, which its writer may have copied.
func WithoutAppendix(summary, earlier string) string {
	at := strings.Index(earlier, heading)
	if at < 0 {
		return summary
	}
	return strings.Replace(summary, earlier[at:], "", 1)
}

// Appendix returns the text for the end of a summary, in about budget bytes at most. It leaves out what is in the
// kept messages, which follow the summary. InRun counts the user's messages in the run that is in progress.
// The record forgets the requests that have ended.
func (r *Record) Appendix(kept []*llm.Message, inRun, budget int) string {
	later := Record{Dir: r.Dir, SkillPaths: r.SkillPaths, reply: r.reply}
	for _, m := range kept {
		later.Add(m)
	}
	r.keepRunningRequest(later.prompts, inRun)
	skills := slices.DeleteFunc(slices.Clone(r.skills), func(s skill) bool {
		return slices.ContainsFunc(later.skills, s.isSame) || slices.Contains(later.files, s.source)
	})

	filesText := listFiles(r.files, budget/8)
	requestText := quoteRequest(r.prompts, budget-len(filesText)-min(budget/4, sizeOfSkills(skills)))
	skillsText := quoteSkills(skills, min(budget/2, budget-len(filesText)-len(requestText)))
	if text := skillsText + filesText + requestText; text != "" {
		return heading + strings.TrimSuffix(text, "\n")
	}
	return ""
}

// keepRunningRequest drops the prompts before the latest one that opens a request. All prompts of one run are one request.
func (r *Record) keepRunningRequest(later []prompt, inRun int) {
	all := slices.Concat(r.prompts, later)
	first := max(len(all)-max(inRun, 1), 0)
	for first > 0 && !all[first].opens {
		first--
	}
	r.prompts = slices.Clone(r.prompts[min(first, len(r.prompts)):])
	for i := 1; i < len(r.prompts); i++ {
		r.prompts[i].opens = false
	}
}

// quoteRequest shortens only the longest messages. If there are too many for that, the first and the latest stay.
func quoteRequest(prompts []prompt, budget int) string {
	if len(prompts) == 0 {
		return ""
	}
	var texts []string
	for _, p := range prompts {
		texts = append(texts, p.text)
	}
	const opening, closing = "<request>\n", "\n</request>\n"
	const frame = len(opening) + len(closing)
	limit := fairShare(texts, budget-len(texts)*frame)
	skipped := 0
	if limit < leastPart {
		limit = leastPart
		skipped = max(len(texts)-max(budget/(leastPart+frame), 2), 0)
		texts = slices.Delete(texts, 1, 1+skipped)
	}
	var b strings.Builder
	b.WriteString("The user's latest request, word for word:\n")
	for i, text := range texts {
		b.WriteString(opening + withoutMiddle(text, limit) + closing)
		if i == 0 && skipped > 0 {
			fmt.Fprintf(&b, "[%d more of the user's messages are left out.]\n", skipped)
		}
	}
	return b.String()
}

// fairShare returns the greatest length to which texts can be cut so that they fit a budget together.
func fairShare(texts []string, budget int) int {
	lengths := make([]int, len(texts))
	for i, text := range texts {
		lengths[i] = len(text)
	}
	slices.Sort(lengths)
	left := budget
	for i, length := range lengths {
		if share := left / (len(lengths) - i); length > share {
			return share
		}
		left -= length
	}
	return budget
}

// withoutMiddle keeps both ends, since that is where the instructions around a pasted text are.
func withoutMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head := output.Prefix(text, limit/2)
	tail := text[len(output.Prefix(text, len(text)-limit/2)):]
	return fmt.Sprintf("%s\n[%d bytes are left out here.]\n%s", head, len(text)-len(head)-len(tail), tail)
}

func sizeOfSkills(skills []skill) (size int) {
	for _, s := range skills {
		size += len(s.quote(s.text))
	}
	return size
}

func (s skill) quote(text string) string {
	return fmt.Sprintf("<skill source=%q>\n%s\n</skill>\n", s.source, strings.TrimSpace(text))
}

// quoteSkills gives the room to the latest skills, and names those for which none is left.
func quoteSkills(skills []skill, budget int) string {
	var quoted, missing []string
	left := budget
	for _, s := range slices.Backward(skills) {
		text := s.quote(s.text)
		if len(text) > left {
			missing = append(missing, s.source)
			if left < leastPart {
				continue
			}
			text = s.quote(output.Prefix(s.text, left) + "\n[The rest is left out.]")
		}
		quoted = append(quoted, text)
		left -= len(text)
	}
	var b strings.Builder
	if len(quoted) > 0 {
		slices.Reverse(quoted)
		b.WriteString("Skills in use:\n" + strings.Join(quoted, ""))
	}
	if len(missing) > 0 {
		b.WriteString("Skills to load again if they are still needed: " + listNames(slices.Compact(missing), leastPart) + "\n")
	}
	return b.String()
}

func listFiles(files []string, budget int) string {
	if len(files) == 0 {
		return ""
	}
	latestFirst := slices.Clone(files)
	slices.Reverse(latestFirst)
	return "Files changed with edit or write: " + listNames(latestFirst, budget) + "\n"
}

// listNames gives as many names as fit, on one line.
func listNames(names []string, budget int) string {
	var listed []string
	for _, name := range names {
		if strings.ContainsFunc(name, func(r rune) bool { return r == ',' || unicode.IsControl(r) }) {
			name = strconv.Quote(name)
		}
		budget -= len(name) + len(", ")
		if budget < 0 {
			listed = append(listed, "and more")
			break
		}
		listed = append(listed, name)
	}
	return strings.Join(listed, ", ")
}
