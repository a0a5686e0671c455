package outline

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func scan(t *testing.T, name, text string) Outline {
	t.Helper()
	Equal(t, Known(name, []byte(text)), true)
	o, err := Scan(name, strings.NewReader(text), strings.NewReplacer("hush", "***").Replace)
	NoError(t, err)
	return o
}

// In each text, a line that belongs in the outline starts with "+", and any other with "-".
func TestLanguages(t *testing.T) {
	for name, marked := range map[string]string{
		"a.go":  "-package a\n+type T struct {\n-}\n+func (t T) M() {\n-\tf := func() {\n",
		"a.py":  "+\uFEFFclass A:\r\n+    async def m(self):\r\n-        define = 1\r\n",
		"a.rb":  "+module A\n+  def self.m\n-    defined?(x)\n",
		"a.rs":  "+impl<T> A for B {\n+    pub(crate) async fn m() {\n-        let f = 1;\n+pub enum E {\n",
		"a.sh":  "+f() {\n-  g \"$(h)\"\n+function k {\n",
		"a.sql": "+CREATE TABLE a (\n-  id int\n",
		"a.TSX": "+export default class A {\n+  private async m(a: B): Promise<C> {\n-    if (a) {\n-    call(a);\n" +
			"+const f = async (a) => {\n-const n = 1;\n+interface I {\n",
		"A.java": "+public final class A {\n-  private int n = f();\n+  public static List<T> m(int a)\n+  void n() {\n" +
			"-    } else if (a) {\n-    return new B() {\n-  // the class is here\n",
		"a.kt":     "+data class A(val b: Int)\n+  suspend fun m() {\n-    val c = 1\n",
		"a.c":      "-#include <a.h>\n-int f(void);\n+static int *f(int a)\n-{\n-  while (a) {\n+struct s {\n-struct s x;\n",
		"a.md":     "+# A\n-````sh\n-```\n-# comment\n-````\n+## B\n-#tag\n",
		"a.yml":    "+jobs:\n+  test:\n-    steps:\n-name: a\n",
		"a.toml":   "+[a.b]\n-c = [1]\n",
		"Makefile": "-A := 1\n+all: b\n-\techo a: b\n",
		"script":   "-#!/usr/bin/env python3\n+def f():\n",
	} {
		t.Run(name, func(t *testing.T) {
			var text strings.Builder
			var want, got []int
			for i, line := range strings.SplitAfter(strings.TrimSuffix(marked, "\n"), "\n") {
				text.WriteString(line[1:])
				if line[0] == '+' {
					want = append(want, i+1)
				}
			}
			for _, e := range scan(t, name, text.String()).entries {
				got = append(got, e.line)
			}
			Equal(t, fmt.Sprint(got), fmt.Sprint(want))
		})
	}
}

func TestAHugeLineKeepsTheNumbersRightAndSecretsAreMasked(t *testing.T) {
	text, complete := scan(t, "a.py", strings.Repeat("def x ", 20_000)+"\ndef f(key='hush'):\n").Text(100)
	Equal(t, text, "2: def f(key='***'):\n")
	Equal(t, complete, true)
}

func TestAnOutlineThatIsTooLongStillCoversTheFile(t *testing.T) {
	for name, c := range map[string]struct {
		text   string
		wanted []string
	}{
		"many functions":     {strings.Repeat("def f():\n", 5000), []string{"5000: def"}},
		"many methods":       {strings.Repeat("class A:\n"+strings.Repeat("  def m():\n", 999), 2), []string{"1: class", "1001: class", "2000:   def"}},
		"many small classes": {strings.Repeat("class A:\n  def m():\n  def n():\n", 60), []string{"1: class", "4: class", "178: class"}},
	} {
		t.Run(name, func(t *testing.T) {
			text, complete := scan(t, "a.py", c.text).Text(1000)
			Contains(t, text, c.wanted...)
			Equal(t, complete, false)
			if len(text) > 1000 || len(text) < 500 {
				t.Errorf("the outline has %d bytes", len(text))
			}
		})
	}
}
