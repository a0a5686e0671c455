package localmodel

import (
	"context"
	"fmt"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// Machine is the memory that a model can use.
type Machine struct {
	// ram is in bytes, and respects a container's limit.
	ram int64
	// cards are the sizes of the discrete GPUs.
	cards []int64
	// integrated is a GPU that shares the RAM, or zero. llama.cpp leaves it idle if there are cards.
	integrated Device
	// setAside is the memory that the firmware has taken from the system for the integrated GPU.
	setAside int64
}

// Measure asks the system for its memory, and llama-server for the GPUs that it can use.
func (p Program) Measure(ctx context.Context) Machine {
	// An old build cannot list its devices, and counts as having none.
	devices, _ := p.devices(ctx)
	return machineWith(systemMemory(), totalMemory(), devices)
}

// totalMemory returns the bytes of RAM that pith and its server may use, or zero if that is not known.
func totalMemory() int64 { return min(systemMemory(), memoryLimit()) }

// machineWith takes the RAM that the system has, and the part of it that pith may use.
func machineWith(system, allowed int64, devices []Device) Machine {
	m := Machine{ram: allowed, cards: distinctCards(devices)}
	if len(m.cards) > 0 || len(devices) == 0 {
		return m
	}
	m.integrated = devices[0]
	if m.integrated.vendor == AMD {
		m.setAside = max(m.integrated.Memory-system, 0)
	}
	return m
}

// distinctCards counts each discrete GPU once. Backends name the same card differently, so
// of each vendor's cards it takes those of the backend that lists the most.
func distinctCards(devices []Device) []int64 {
	type list struct {
		vendor  Vendor
		backend string
	}
	lists := map[list][]int64{}
	longest := map[Vendor][]int64{}
	for _, d := range devices {
		if !d.discrete {
			continue
		}
		key := list{d.vendor, d.Backend}
		lists[key] = append(lists[key], nominalSize(d.Memory))
		if len(lists[key]) > len(longest[d.vendor]) {
			longest[d.vendor] = lists[key]
		}
	}
	var cards []int64
	for _, sizes := range longest {
		cards = append(cards, sizes...)
	}
	return cards
}

// nominalSize returns the size that a card is sold with. CUDA lists up to 600 MiB less, and Vulkan up to 250 MiB more.
func nominalSize(listed int64) int64 {
	return (listed + 700*mebibyte) / gibibyte * gibibyte
}

// ramRoom leaves a quarter of the RAM to the system and the user's work.
func (m Machine) ramRoom() int64 { return m.ram * 3 / 4 }

// cardRoom leaves a part of each card to its driver, the desktop, and the margin that llama.cpp keeps.
func (m Machine) cardRoom() int64 {
	const reserve = 1536 * mebibyte
	var room int64
	for _, size := range m.cards {
		room += max(size-reserve, 0)
	}
	return room
}

// fastRoom is the memory from which a GPU reads fast enough for a large dense model: some 400 GB a second. Of the
// integrated GPUs, only Apple's Max and Ultra do that. The others, Strix Halo and GB10 among them, stay below 310.
func (m Machine) fastRoom() int64 {
	if m.integrated.vendor == Apple && m.integrated.nameHas(`\b(max|ultra)\b`) {
		return m.integrated.Memory
	}
	return m.cardRoom()
}

// holds reports whether the machine has room for what a server needs.
func (m Machine) holds(need footprint) bool {
	if need.host > m.ramRoom() {
		return false
	}
	// Apple's GPU may wire only the part of the RAM that it lists.
	if m.integrated.vendor == Apple && need.device > m.integrated.Memory {
		return false
	}
	return need.host+need.device <= m.ramRoom()+m.cardRoom()+m.setAside
}

func (m Machine) String() string {
	gigabytes := func(n int64) int64 { return (n + gibibyte/2) / gibibyte }
	memory := fmt.Sprintf("%d GB of memory", gigabytes(m.ram+m.setAside))
	var onCards int64
	for _, size := range m.cards {
		onCards += size
	}
	switch {
	case len(m.cards) > 1:
		return fmt.Sprintf("%s, %d GB on %d GPUs", memory, gigabytes(onCards), len(m.cards))
	case len(m.cards) == 1:
		return fmt.Sprintf("%s, %d GB on the GPU", memory, gigabytes(onCards))
	case m.integrated.vendor == Apple:
		return fmt.Sprintf("%s, of which the GPU may use %d", memory, gigabytes(m.integrated.Memory))
	case m.integrated.Memory > 0:
		return memory + ", shared with the GPU"
	}
	return memory + ", no GPU in use"
}

// Size writes a number of bytes as "340 MB" or "2.7 GB", as the hub counts them.
func Size(n int64) string {
	size := float64(n)
	switch {
	case size >= 999.5e6:
		return fmt.Sprintf("%.1f GB", size/1e9)
	case size >= 999.5e3:
		return fmt.Sprintf("%.0f MB", size/1e6)
	default:
		return fmt.Sprintf("%d kB", (n+999)/1000)
	}
}
