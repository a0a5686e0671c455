package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/eval/results"
)

// Text returns the report for a terminal. With links, each task's cell leads to a session, in terminals that show links.
func (r *Report) Text(links bool) string {
	parts := []string{r.heading(), table(r.taskTable(links)), table(cleanRows(r.armTable())) + "\n" + costNote}
	for _, comparison := range r.Comparisons {
		parts = append(parts, oneLine(comparison.Summary))
	}
	var setUps []string
	for _, arm := range r.Arms {
		lines := cleanRow(arm.setUp())
		setUps = append(setUps, oneLine(arm.Name)+": "+strings.Join(lines, "\n  "))
	}
	parts = append(parts, strings.Join(setUps, "\n"))
	parts = append(parts, "The chart, and each run's session, diff and check: "+oneLine(filepath.Join(r.Folder, PageFile)))
	return strings.Join(parts, "\n\n") + "\n"
}

// oneLine keeps a name from acting on the terminal, or from breaking a table.
func oneLine(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(plain.Text(text))
}

func cleanRow(row []string) []string {
	for i := range row {
		row[i] = oneLine(row[i])
	}
	return row
}

func cleanRows(rows [][]string) [][]string {
	for _, row := range rows {
		cleanRow(row)
	}
	return rows
}

func (r *Report) taskTable(links bool) [][]string {
	heading := []string{"Task"}
	for _, arm := range r.Arms {
		heading = append(heading, oneLine(arm.Name))
	}
	rows := [][]string{heading}
	for _, task := range r.Tasks {
		row := []string{oneLine(task)}
		for _, arm := range r.Arms {
			runs := r.cells[cell{task, arm.Name}]
			text := describeCell(runs)
			if links && len(runs) > 0 {
				address := "file://" + escapePath(filepath.ToSlash(filepath.Join(r.Folder, mainFile(runs[0]))))
				text = ansi.SetHyperlink(address) + text + ansi.ResetHyperlink()
			}
			row = append(row, text)
		}
		rows = append(rows, row)
	}
	return rows
}

// describeCell gives the mean cost of the solved runs.
func describeCell(runs []results.Run) string {
	if len(runs) == 0 {
		return none
	}
	solved := solvedOf(runs)
	text := fmt.Sprintf("%d/%d", len(solved), len(runs))
	if len(solved) == 0 {
		return text
	}
	estimated := slices.ContainsFunc(solved, func(run results.Run) bool { return run.Tokens.Estimated })
	return text + " " + describeCost(meanCost(solved), estimated)
}

func mainFile(run results.Run) string {
	if run.Files.Session != "" {
		return run.Files.Session
	}
	return run.Files.Output
}

// table aligns cells by their width on the screen, which tabwriter gets wrong for links and wide characters.
func table(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], ansi.StringWidth(text))
		}
	}
	var lines []string
	for _, row := range rows {
		var line strings.Builder
		for i, text := range row {
			line.WriteString(text + strings.Repeat(" ", widths[i]-ansi.StringWidth(text)+3))
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	return strings.Join(lines, "\n")
}
