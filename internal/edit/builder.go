package edit

import "mcpctl/internal/value"

// smallMap is the size up to which searching a map's keys beats hashing them.
const smallMap = 12

// slab hands out small slices from few allocations.
type slab[T any] struct {
	free  []T
	chunk int
}

func (s *slab[T]) take(n int) []T {
	if n == 0 {
		return nil
	}
	if n > len(s.free) {
		s.chunk = min(max(2*s.chunk, 16), 128)
		if n > s.chunk/4 {
			return make([]T, n)
		}
		s.free = make([]T, s.chunk)
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

// builder assembles values on a stack, so that each list and map is allocated at its final size.
type builder struct {
	stack  []value.Field
	items  slab[value.Value]
	fields slab[value.Field]
}

func (b *builder) push(v value.Value) { b.stack = append(b.stack, value.Field{Value: v}) }

// name gives the newest value its key.
func (b *builder) name(key string) { b.stack[len(b.stack)-1].Key = key }

func (b *builder) pop() value.Value {
	v := b.stack[len(b.stack)-1].Value
	b.stack = b.stack[:len(b.stack)-1]
	return v
}

// closeList replaces the values from base on with a list of them.
func (b *builder) closeList(base int) {
	items := b.items.take(len(b.stack) - base)
	for i := range items {
		items[i] = b.stack[base+i].Value
	}
	b.stack = b.stack[:base]
	b.push(value.List(items...))
}

// closeMap replaces the values from base on with a map of them. A repeated key keeps its
// first place and its last value, as in JavaScript and Python.
func (b *builder) closeMap(base int) {
	found := b.stack[base:]
	fields := value.Map(b.fields.take(len(found)))[:0]
	var index map[string]int
	if len(found) > smallMap {
		index = make(map[string]int, len(found))
	}
	for i := range found {
		f := &found[i]
		if index == nil {
			fields.Set(f.Key, f.Value)
		} else if at, repeated := index[f.Key]; repeated {
			fields[at].Value = f.Value
		} else {
			index[f.Key] = len(fields)
			fields = append(fields, *f)
		}
	}
	b.stack = b.stack[:base]
	b.push(fields[:len(fields):len(fields)].Value())
}
