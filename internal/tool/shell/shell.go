// Package shell tells, without running it, what a bash script would run, read and
// write, and says so where it cannot tell.
package shell

import (
	"fmt"
	"maps"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// MaxScript is the length of the longest script that is looked at.
const MaxScript = 10_000

// maxNesting bounds scripts within scripts, as in eval or sh -c.
const maxNesting = 4

// Script is what a script does, in all its branches.
type Script struct {
	Commands []Command
	// Reads and Writes are the targets of redirections.
	Reads, Writes []Word
	// Unsure, if set, says why Commands do not tell all that it does: it may
	// change what they mean, or evaluate data as code.
	Unsure string
	// Hidden, if set, says why it runs commands that cannot be seen. Unsure is then set too.
	Hidden string
	// StartsWithCd says that the first of Commands is a cd, and that the others run after it.
	StartsWithCd bool
}

// Command is a program or a builtin with its arguments, less wrappers such as timeout.
type Command struct {
	// Source is the text as written, if there is one. Words is never empty.
	Source string
	Words  []Word
	// Assigns says that variables are set for it.
	Assigns bool
	// Indirect marks what may be run by another of the commands, and a wrapper that was taken off.
	Indirect bool
	// Piped says that its input is the output of another command.
	Piped bool
	// Supplier, if set, finds the files that this command is given, through xargs or find's -exec.
	Supplier *Command
	// Feeds says that it prints the names of files for another command to use.
	Feeds bool
}

// Parse reads a script, in which these variables are known to have these values.
func Parse(source string, variables map[string]string) *Script {
	p := parser{Script: new(Script), variables: maps.Clone(variables)}
	maps.DeleteFunc(p.variables, func(name, _ string) bool {
		uses := strings.Count(source, "$"+name) + strings.Count(source, "${"+name+"}")
		return strings.Count(source, name) > uses || strings.Contains(source, "IFS")
	})
	p.parse(source)
	return p.Script
}

type parser struct {
	*Script
	source    string
	variables map[string]string
	depth     int
	// writers has, for each call in a pipeline but the first, the one before it, or nil if that is no plain call.
	writers map[*syntax.CallExpr]*syntax.CallExpr
	// listers has, for each call that prints names of files, the index in Commands of the one that has found them.
	listers map[*syntax.CallExpr]int
}

func (p *parser) doubt(reason string) {
	if p.Unsure == "" {
		p.Unsure = reason
	}
}

func (p *parser) hide(reason string) {
	p.doubt(reason)
	if p.Hidden == "" {
		p.Hidden = reason
	}
}

func (p parser) parse(source string) {
	switch {
	case len(source) > MaxScript:
		p.hide(fmt.Sprintf("it is over %d characters long", MaxScript))
		return
	case p.depth > maxNesting:
		p.hide("its scripts are nested too deeply")
		return
	case strings.ContainsFunc(source, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		p.hide("it holds control characters")
		return
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		p.hide("it cannot be parsed: " + err.Error())
		return
	}
	p.source = source
	p.writers = map[*syntax.CallExpr]*syntax.CallExpr{}
	p.listers = map[*syntax.CallExpr]int{}
	if p.depth == 0 {
		p.StartsWithCd = startsWithCd(file)
	}
	syntax.Walk(file, p.visit)
}

func (p *parser) text(node syntax.Node) string {
	return p.source[min(int(node.Pos().Offset()), len(p.source)):min(int(max(node.End().Offset(), node.Pos().Offset())), len(p.source))]
}

func (p *parser) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.CallExpr:
		p.call(node)
	case *syntax.BinaryCmd:
		p.notePipe(node)
	case *syntax.DeclClause:
		p.Commands = append(p.Commands, Command{
			Source: p.text(node),
			Words:  []Word{{Text: node.Variant.Value, Known: true}, {Text: "…"}},
		})
		p.doubt("it declares variables")
	case *syntax.Redirect:
		p.redirect(node)
	case *syntax.WordIter:
		p.assign(node.Name.Value)
	case *syntax.Assign:
		if node.Index != nil || node.Array != nil {
			p.doubt("it assigns to an array")
		}
	case *syntax.ParamExp:
		p.parameter(node)
	case *syntax.ArithmExp:
		if strings.ContainsFunc(p.text(node)[1:], func(r rune) bool { return !strings.ContainsRune("0123456789+-*/%() ", r) }) {
			p.doubt("arithmetic on a variable can run its value")
		}
	case *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.TestClause:
		p.doubt("arithmetic and [[ ]] can run the value of a variable")
	case *syntax.FuncDecl, *syntax.CoprocClause:
		p.doubt("it defines a function or a coprocess")
	case *syntax.CmdSubst:
		if node.TempFile || node.ReplyVar || node.Backquotes && strings.ContainsAny(p.text(node), `\#<'"`) {
			p.hide("shells differ on its command substitution; use $( )")
		}
	case *syntax.ExtGlob:
		p.hide("it has an extended pattern")
	case *syntax.Comment:
		if strings.Contains(node.Text, `\`) {
			p.hide("shells differ on a backslash in a comment")
		}
	}
	return true
}

func (p *parser) call(node *syntax.CallExpr) {
	var words []Word
	for _, arg := range node.Args {
		words = append(words, p.expand(arg)...)
	}
	if len(words) > 0 {
		first := len(p.Commands)
		p.add(Command{Source: p.text(node), Words: words, Assigns: len(node.Assigns) > 0, Indirect: p.depth > 0})
		p.connect(node, first)
		return
	}
	for _, assignment := range node.Assigns {
		p.assign(assignment.Name.Value)
	}
}

// assign lets only those variables pass that no program takes from its environment.
func (p *parser) assign(name string) {
	if name != strings.ToLower(name) || strings.HasSuffix(name, "_proxy") || strings.HasPrefix(name, "npm_") {
		p.doubt("it sets " + name + ", which can change what a command does")
	}
}

func (p *parser) parameter(node *syntax.ParamExp) {
	switch {
	case node.Excl, node.Index != nil, node.Slice != nil:
		p.doubt(p.text(node) + " can run the value of a variable")
	case node.Exp != nil && (node.Exp.Op == syntax.OtherParamOps || node.Exp.Op == syntax.AssignUnset || node.Exp.Op == syntax.AssignUnsetOrNull):
		p.doubt(p.text(node) + " evaluates or sets a variable")
	case (node.Exp != nil || node.Repl != nil) && strings.ContainsAny(p.text(node), `'\<>`+"`"):
		p.hide("shells differ on the quoting in " + p.text(node))
	}
}

func (p *parser) redirect(node *syntax.Redirect) {
	if node.N != nil && !isNumber(node.N.Value) {
		p.doubt("a redirection sets a variable")
	}
	if node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc {
		p.hereDocument(node)
		return
	}
	if _, pipes := node.Word.Parts[0].(*syntax.ProcSubst); pipes && len(node.Word.Parts) == 1 || node.Op == syntax.WordHdoc {
		return
	}
	for _, target := range p.expand(node.Word) {
		duplicates := node.Op == syntax.DplIn || node.Op == syntax.DplOut
		switch {
		case target.Known && (isStream(target.Text) || duplicates && (target.Text == "-" || isNumber(target.Text))):
		case duplicates && (!target.Known || strings.ContainsAny(target.Text, "-$`\\'\"*?[{")):
			p.hide("bash reads the target of >& in a way of its own")
		case node.Op == syntax.RdrIn:
			p.Reads = append(p.Reads, target)
		default:
			p.Writes = append(p.Writes, target)
		}
	}
}

// hereDocument makes sure that bash ends it on the same line as the parser did.
func (p *parser) hereDocument(node *syntax.Redirect) {
	written := p.text(node.Word)
	delimiter := strings.Trim(written, `'"\`)
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	if delimiter == "" || strings.ContainsFunc(delimiter, odd) {
		p.hide("its here-document has an unusual delimiter")
	}
	if node.Hdoc == nil {
		return
	}
	lines := strings.Split(p.text(node.Hdoc), "\n")
	for _, line := range lines[:len(lines)-1] {
		if strings.HasPrefix(strings.TrimLeft(line, "\t"), delimiter) || written == delimiter && strings.HasSuffix(line, `\`) {
			p.hide("shells differ on where its here-document ends")
		}
	}
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isStream(path string) bool {
	return path == "/dev/null" || path == "/dev/stdin" || path == "/dev/stdout" || path == "/dev/stderr"
}

// SingleQuoted returns a test for whether an offset of a script is between single quotes.
// It finds none in a script that [Parse] does not look at.
func SingleQuoted(source string) func(offset int) bool {
	if len(source) > MaxScript {
		source = ""
	}
	var quotes []*syntax.SglQuoted
	if file, err := syntax.NewParser().Parse(strings.NewReader(source), ""); err == nil {
		for node := range syntax.Preorder(file) {
			if quote, ok := node.(*syntax.SglQuoted); ok && !quote.Dollar {
				quotes = append(quotes, quote)
			}
		}
	}
	return func(offset int) bool {
		for _, quote := range quotes {
			if int(quote.Pos().Offset()) < offset && offset < int(quote.End().Offset()) {
				return true
			}
		}
		return false
	}
}
