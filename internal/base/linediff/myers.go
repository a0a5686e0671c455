package linediff

// These bound the work for one pair of texts. A search that goes n edits deep from each end takes about n*n steps.
const (
	// deepSearch is the depth until thoroughSteps are spent, and shallowSearch the depth from then on.
	deepSearch    = 4096
	shallowSearch = 64
	thoroughSteps = 3 * deepSearch * deepSearch
)

// matcher finds the lines that two texts keep, with the algorithm of Myers in linear space.
type matcher struct {
	a, b  []int
	kept  []position
	steps int
	// forward and backward are the searches from the two ends of the part at hand.
	forward, backward search
	// triedAnchors is set once the texts have been searched for unique lines.
	triedAnchors bool
}

// commonLines returns the positions of the lines that stay when a becomes b, in order.
func commonLines(a, b []int) []position {
	m := &matcher{a: a, b: b}
	m.match(position{}, position{len(a), len(b)})
	return m.kept
}

// match adds the lines that stay between two positions.
func (m *matcher) match(from, to position) {
	end := to
	for {
		for from.a < to.a && from.b < to.b && m.a[from.a] == m.b[from.b] {
			m.kept = append(m.kept, from)
			from = position{from.a + 1, from.b + 1}
		}
		for from.a < to.a && from.b < to.b && m.a[to.a-1] == m.b[to.b-1] {
			to = position{to.a - 1, to.b - 1}
		}
		if from.a == to.a || from.b == to.b {
			break
		}
		for _, cut := range m.cuts(from, to) {
			m.match(from, cut)
			from = cut
		}
	}
	for ; to != end; to = (position{to.a + 1, to.b + 1}) {
		m.kept = append(m.kept, to)
	}
}

// cuts returns where to divide a part that differs at both of its ends. That is the middle of the shortest diff if a search
// finds it. Otherwise it is at the lines that each text has only once, or else as far as the search has come.
func (m *matcher) cuts(from, to position) []position {
	middle, found := m.middle(from, to)
	if found || m.triedAnchors {
		return []position{middle}
	}
	m.triedAnchors = true
	anchors := longestInOrder(uniqueLines(m.a[from.a:to.a], m.b[from.b:to.b]))
	// A few unique lines among many others may well have been moved, and would then lead the diff astray.
	if len(anchors) < shallowSearch {
		return []position{middle}
	}
	for i, anchor := range anchors {
		anchors[i] = position{from.a + anchor.a, from.b + anchor.b}
	}
	return anchors
}

// middle searches from both ends of a part until the two searches meet. If they do not, it returns the furthest point from the start.
func (m *matcher) middle(from, to position) (middle position, found bool) {
	size := position{to.a - from.a, to.b - from.b}
	depth := deepSearch
	if m.steps > thoroughSteps {
		depth = shallowSearch
	}
	depth = min(depth, size.a+size.b)
	m.forward.start(from, 1, size, depth)
	m.backward.start(position{to.a - 1, to.b - 1}, -1, size, depth)
	for edits := 1; edits <= depth; edits++ {
		m.steps += 2 * edits
		if point, met := m.advance(&m.forward, &m.backward, edits); met {
			return position{from.a + point.a, from.b + point.b}, true
		}
		if point, met := m.advance(&m.backward, &m.forward, edits); met {
			return position{to.a - point.a, to.b - point.b}, true
		}
	}
	point := m.forward.furthest()
	return position{from.a + point.a, from.b + point.b}, false
}

// advance lets a search make one more edit. It returns the point at which that meets the other search, if it does.
func (m *matcher) advance(s, other *search, edits int) (point position, met bool) {
	for diagonal := -edits; diagonal <= edits; diagonal += 2 {
		x := s.afterEdit(diagonal)
		if x == unreached {
			continue
		}
		y := x - diagonal
		for x < s.size.a && y < s.size.b && m.a[s.first.a+x*s.direction] == m.b[s.first.b+y*s.direction] {
			x++
			y++
		}
		s.reached[s.depth+diagonal] = x
		opposite := other.at(s.size.a - s.size.b - diagonal)
		if opposite != unreached && x+opposite >= s.size.a {
			return position{x, y}, true
		}
	}
	return position{}, false
}

const unreached = -1

// search goes through a part from one of its ends. A point is the number of lines that it has passed in each
// text, and the point's diagonal is the difference of the two.
type search struct {
	// first has the lines with which the search begins, and direction is 1 or -1.
	first     position
	direction int
	size      position
	depth     int
	// reached has the most lines of a that were passed on each diagonal, from -depth to depth.
	reached []int
}

func (s *search) start(first position, direction int, size position, depth int) {
	*s = search{first: first, direction: direction, size: size, depth: depth, reached: s.reached[:0]}
	for range 2*depth + 1 {
		s.reached = append(s.reached, unreached)
	}
	s.reached[depth] = 0
}

func (s *search) at(diagonal int) int {
	if diagonal < -s.depth || diagonal > s.depth {
		return unreached
	}
	return s.reached[s.depth+diagonal]
}

// afterEdit returns how far a diagonal is reached by removing or adding a line on one of its neighbours.
func (s *search) afterEdit(diagonal int) int {
	best := s.at(diagonal)
	if x := s.at(diagonal - 1); x != unreached && x < s.size.a {
		best = max(best, x+1)
	}
	if x := s.at(diagonal + 1); x != unreached && x-diagonal <= s.size.b {
		best = max(best, x)
	}
	return best
}

// furthest returns the point that has passed the most lines.
func (s *search) furthest() (best position) {
	for i, x := range s.reached {
		y := x - (i - s.depth)
		if x != unreached && x+y > best.a+best.b {
			best = position{x, y}
		}
	}
	return best
}
