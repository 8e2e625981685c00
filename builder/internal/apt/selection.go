package apt

import "slices"

// A selection is the packages chosen so far. No two of them conflict.
type selection struct {
	chosen    map[string]*choice
	offered   map[string][]*choice // by each name that they have or provide
	excluders map[string][]*choice // by each name that they conflict with
}

func newSelection() selection {
	return selection{map[string]*choice{}, map[string][]*choice{}, map[string][]*choice{}}
}

func (s *selection) met(need requirement) bool {
	return slices.ContainsFunc(need, func(r relation) bool {
		return slices.ContainsFunc(s.offered[r.name], func(c *choice) bool { return r.metBy(c.Package) })
	})
}

// obstacleTo returns what keeps p from joining the chosen packages. As p is not
// among them yet, a conflict with a name that it provides excludes only others.
func (s *selection) obstacleTo(p *Package) (obstacle, bool) {
	if p.defect != nil {
		return obstacle{candidate: p}, true
	}
	if other := s.chosen[p.Name]; other != nil {
		return obstacle{p, other}, true
	}
	for _, r := range p.excludes {
		for _, other := range s.offered[r.name] {
			if r.covers(other.Package) {
				return obstacle{p, other}, true
			}
		}
	}
	for _, name := range p.names() {
		for _, other := range s.excluders[name] {
			if slices.ContainsFunc(other.excludes, func(r relation) bool { return r.covers(p) }) {
				return obstacle{p, other}, true
			}
		}
	}
	return obstacle{}, false
}

func (s *selection) add(c *choice) {
	s.chosen[c.Name] = c
	for _, name := range c.names() {
		s.offered[name] = append(s.offered[name], c)
	}
	for _, r := range c.excludes {
		s.excluders[r.name] = append(s.excluders[r.name], c)
	}
}

// remove undoes the latest add.
func (s *selection) remove(c *choice) {
	delete(s.chosen, c.Name)
	for _, name := range c.names() {
		s.offered[name] = s.offered[name][:len(s.offered[name])-1]
	}
	for _, r := range c.excludes {
		s.excluders[r.name] = s.excluders[r.name][:len(s.excluders[r.name])-1]
	}
}
