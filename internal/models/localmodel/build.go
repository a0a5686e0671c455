package localmodel

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// Build is what an installed llama-server can use.
type Build struct {
	Program Program
	// features are those of its CPU backend, such as AVX2. They are nil if it does not tell.
	features []string
	devices  []Device
}

// Inspect starts the program to see what it can use. The error says why it does not start.
func (p Program) Inspect(ctx context.Context) (Build, error) {
	b := Build{Program: p}
	output, err := p.output(ctx, "--version")
	if ctx.Err() != nil {
		return b, ctx.Err()
	}
	if errors.Is(err, fs.ErrNotExist) { // The file is there, so what is missing is the loader that it names.
		return b, errors.New("llama-server does not start, since it is built for another kind of system, such as one with glibc")
	}
	if err != nil {
		cause, _, _ := strings.Cut(strings.TrimSpace(output), "\n")
		return b, fmt.Errorf("llama-server does not start (%w): %.300s", err, strings.TrimPrefix(cause, p[0]+": "))
	}
	// An old build cannot list its devices, and counts as having none.
	b.devices, _ = p.devices(ctx)
	b.features = p.cpuFeatures(ctx)
	return b, ctx.Err()
}

// cpuFeatures returns nil if the program does not tell. The server logs from a thread of
// its own, and on a busy machine can exit before that has written, so it gets several tries.
func (p Program) cpuFeatures(ctx context.Context) []string {
	const tries = 8
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	for range tries {
		if features := p.loggedFeatures(ctx); features != nil {
			return features
		}
	}
	return nil
}

// loggedFeatures has the program load a model that does not exist. No flag prints the
// features, but a server logs them before it loads anything, and is ended there.
func (p Program) loggedFeatures(ctx context.Context) []string {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd := p.query(ctx, "--verbose", "--model", "no-such-model.gguf", "--host", "127.0.0.1", "--port", "0")
	log, err := cmd.StderrPipe()
	if err != nil || cmd.Start() != nil {
		return nil
	}
	// The child of a wrapper script could hold the pipe open.
	context.AfterFunc(ctx, func() { _ = log.Close() })
	var features []string
	lines := bufio.NewScanner(log)
	for features == nil && lines.Scan() {
		features = parseFeatures(lines.Text())
	}
	cancel()
	// The server has failed or was killed, so its status says nothing.
	_ = cmd.Wait()
	return features
}

// parseFeatures reads a line such as "system_info: n_threads = 2 / 2 | CPU : SSE3 = 1 | AVX2 = 1 |", and returns nil for any other.
func parseFeatures(line string) []string {
	_, info, found := strings.Cut(line, "system_info: ")
	if !found {
		return nil
	}
	features := []string{}
	for _, match := range regexp.MustCompile(`\b([A-Z][A-Z0-9_]+) = 1\b`).FindAllStringSubmatch(info, -1) {
		features = append(features, match[1])
	}
	return features
}

// Unused names what the machine has and the build does not use.
func (b Build) Unused(h Hardware) []string {
	var unused []string
	if gpu := b.unusedGPU(h); gpu != "" {
		unused = append(unused, "the "+string(gpu)+" GPU")
	}
	if vectors := b.unusedVectors(h); vectors != "" {
		unused = append(unused, "the CPU's "+vectors+" instructions")
	}
	return unused
}

// unusedGPU returns the vendor of a GPU that the build does not use. An idle GPU of AMD or Intel counts only if no GPU is in use,
// since it may be an integrated one beside a card.
func (b Build) unusedGPU(h Hardware) Vendor {
	usesNVIDIA := slices.ContainsFunc(b.devices, func(d Device) bool { return d.vendor == NVIDIA })
	if slices.Contains(h.gpus, NVIDIA) && !usesNVIDIA && !b.usesCard() {
		return NVIDIA
	}
	if len(h.gpus) > 0 && len(b.devices) == 0 {
		return h.gpus[0]
	}
	return ""
}

func (b Build) unusedVectors(h Hardware) string {
	if b.features == nil || len(h.vectors) == 0 {
		return ""
	}
	widest := h.vectors[0]
	// The step from AVX2 to AVX-512 is small, and no reason to give up a build that drives the GPU.
	goodEnough := len(b.devices) > 0 && slices.Contains(b.features, "AVX2")
	if goodEnough || slices.Contains(b.features, widest) {
		return ""
	}
	return widest
}

// compare is positive if b uses more of the machine than other does. The GPU counts before the CPU.
func (b Build) compare(other Build, h Hardware) int {
	return cmp.Or(cmp.Compare(b.gpuRank(), other.gpuRank()), cmp.Compare(b.vectorRank(h), other.vectorRank(h)))
}

// gpuRank is 2 with a card, 1 with an integrated GPU, and 0 with neither.
func (b Build) gpuRank() int {
	if b.usesCard() {
		return 2
	}
	return min(len(b.devices), 1)
}

func (b Build) usesCard() bool {
	return slices.ContainsFunc(b.devices, func(d Device) bool { return d.discrete })
}

// vectorRank grows with the widest of the machine's vector instructions that the build uses. A build that does not report its
// features is assumed to use them all.
func (b Build) vectorRank(h Hardware) int {
	for i, vectors := range h.vectors {
		if b.features == nil || slices.Contains(b.features, vectors) {
			return len(h.vectors) - i
		}
	}
	return 0
}

// String names the widest vector instructions and the GPUs.
func (b Build) String() string {
	parts := []string{"the CPU"}
	for _, vectors := range []string{"AVX512", "AVX2", "AVX", "SSE3", "DOTPROD", "NEON"} {
		if slices.Contains(b.features, vectors) {
			parts[0] += " with " + vectors
			break
		}
	}
	for _, d := range b.devices {
		parts = append(parts, fmt.Sprintf("%s through %s", d.Name, d.Backend))
	}
	return strings.Join(parts, ", ")
}
