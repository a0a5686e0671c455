package shell

import (
	"fmt"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// maxNesting bounds scripts within scripts, as in eval or sh -c.
const maxNesting = 4

// parser walks the syntax tree of a script and fills in a [Script].
type parser struct {
	*Script
	source    string
	variables map[string]string
	depth     int
	// writers maps each call that reads from a pipe to the call that writes to that pipe.
	// The value is nil if the writer is not a plain call.
	writers map[*syntax.CallExpr]*syntax.CallExpr
	// fileListers maps each call that prints file names to the index in Commands of the
	// command that found those files.
	fileListers map[*syntax.CallExpr]int
}

func (p *parser) markUnsure(reason string) {
	if p.Unsure == "" {
		p.Unsure = reason
	}
}

func (p *parser) markHidden(reason string) {
	p.markUnsure(reason)
	if p.Hidden == "" {
		p.Hidden = reason
	}
}

// parse has a value receiver, so that a nested script gets its own source and shares the Script.
func (p parser) parse(source string) {
	switch {
	case len(source) > MaxScript:
		p.markHidden(fmt.Sprintf("it is over %d characters long", MaxScript))
		return
	case p.depth > maxNesting:
		p.markHidden("its scripts are nested too deeply")
		return
	case strings.ContainsFunc(source, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		p.markHidden("it holds control characters")
		return
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		p.markHidden("it cannot be parsed: " + err.Error())
		return
	}
	p.source = source
	p.writers = map[*syntax.CallExpr]*syntax.CallExpr{}
	p.fileListers = map[*syntax.CallExpr]int{}
	if p.depth == 0 {
		p.StartsWithCd = startsWithCd(file)
	}
	syntax.Walk(file, p.visit)
}

// text returns the source of a node.
func (p *parser) text(node syntax.Node) string {
	start := min(int(node.Pos().Offset()), len(p.source))
	end := min(int(node.End().Offset()), len(p.source))
	return p.source[start:max(start, end)]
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
		p.markUnsure("it declares variables")
	case *syntax.Redirect:
		p.redirect(node)
	case *syntax.WordIter:
		p.checkAssignment(node.Name.Value)
	case *syntax.Assign:
		if node.Index != nil || node.Array != nil {
			p.markUnsure("it assigns to an array")
		}
	case *syntax.ParamExp:
		p.parameter(node)
	case *syntax.ArithmExp:
		isNotConstant := func(r rune) bool { return !strings.ContainsRune("0123456789+-*/%() ", r) }
		if strings.ContainsFunc(p.text(node)[1:], isNotConstant) {
			p.markUnsure("arithmetic on a variable can run its value")
		}
	case *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.TestClause:
		p.markUnsure("arithmetic and [[ ]] can run the value of a variable")
	case *syntax.FuncDecl, *syntax.CoprocClause:
		p.markUnsure("it defines a function or a coprocess")
	case *syntax.CmdSubst:
		trickyBackquotes := node.Backquotes && strings.ContainsAny(p.text(node), `\#<'"`)
		if node.TempFile || node.ReplyVar || trickyBackquotes {
			p.markHidden("shells differ on its command substitution; use $( )")
		}
	case *syntax.ExtGlob:
		p.markHidden("it has an extended pattern")
	case *syntax.Comment:
		if strings.Contains(node.Text, `\`) {
			p.markHidden("shells differ on a backslash in a comment")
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
		p.connectPipe(node, first)
		return
	}
	for _, assignment := range node.Assigns {
		p.checkAssignment(assignment.Name.Value)
	}
}

// checkAssignment marks the script as unsure if a program may read this variable from its environment.
func (p *parser) checkAssignment(name string) {
	if name != strings.ToLower(name) || strings.HasSuffix(name, "_proxy") || strings.HasPrefix(name, "npm_") {
		p.markUnsure("it sets " + name + ", which can change what a command does")
	}
}

func (p *parser) parameter(node *syntax.ParamExp) {
	switch {
	case node.Excl, node.Index != nil, node.Slice != nil:
		p.markUnsure(p.text(node) + " can run the value of a variable")
	case node.Exp != nil && evaluatesOrAssigns(node.Exp.Op):
		p.markUnsure(p.text(node) + " evaluates or sets a variable")
	case (node.Exp != nil || node.Repl != nil) && strings.ContainsAny(p.text(node), `'\<>`+"`"):
		p.markHidden("shells differ on the quoting in " + p.text(node))
	}
}

func evaluatesOrAssigns(op syntax.ParExpOperator) bool {
	return op == syntax.OtherParamOps || op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull
}

func (p *parser) redirect(node *syntax.Redirect) {
	if node.N != nil && !isNumber(node.N.Value) {
		p.markUnsure("a redirection sets a variable")
	}
	if node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc {
		p.hereDocument(node)
		return
	}
	if isProcessSubstitution(node.Word) || node.Op == syntax.WordHdoc {
		return
	}
	duplicates := node.Op == syntax.DplIn || node.Op == syntax.DplOut
	for _, target := range p.expand(node.Word) {
		isDescriptor := duplicates && (target.Text == "-" || isNumber(target.Text))
		switch {
		case target.Known && (isStream(target.Text) || isDescriptor):
			// No file is involved.
		case duplicates && (!target.Known || strings.ContainsAny(target.Text, "-$`\\'\"*?[{")):
			p.markHidden("bash reads the target of >& in a way of its own")
		case node.Op == syntax.RdrIn:
			p.Reads = append(p.Reads, target)
		default:
			p.Writes = append(p.Writes, target)
		}
	}
}

func isProcessSubstitution(word *syntax.Word) bool {
	_, ok := word.Parts[0].(*syntax.ProcSubst)
	return ok && len(word.Parts) == 1
}

// hereDocument marks the script as hidden if bash might end the document on another line than the parser did.
func (p *parser) hereDocument(node *syntax.Redirect) {
	written := p.text(node.Word)
	delimiter := strings.Trim(written, `'"\`)
	isUnusual := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	if delimiter == "" || strings.ContainsFunc(delimiter, isUnusual) {
		p.markHidden("its here-document has an unusual delimiter")
	}
	if node.Hdoc == nil {
		return
	}
	lines := strings.Split(p.text(node.Hdoc), "\n")
	for _, line := range lines[:len(lines)-1] {
		looksLikeEnd := strings.HasPrefix(strings.TrimLeft(line, "\t"), delimiter)
		joinsNextLine := written == delimiter && strings.HasSuffix(line, `\`)
		if looksLikeEnd || joinsNextLine {
			p.markHidden("shells differ on where its here-document ends")
		}
	}
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isStream(path string) bool {
	return path == "/dev/null" || path == "/dev/stdin" || path == "/dev/stdout" || path == "/dev/stderr"
}
