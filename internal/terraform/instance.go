package terraform

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Instance is one instance of a resource, a data source or a module call.
type Instance struct {
	Block   *Block
	Address string // such as module.g["db"].aws_eks_node_group.this
	// HiddenBy names the unknown that may give the block, or a module around it, more instances than were found.
	HiddenBy string
	// Maybe is set if an unknown decides whether this instance, or a module around it, is there.
	Maybe bool

	scope  *scope
	values memo
	module *moduleInstance // the one that it calls, once it is needed
}

// expansion is what count or for_each makes of a block.
type expansion struct {
	instances []*Instance
	value     *Value // what a reference to the block gives
}

// anyIndex ends the address of an instance that stands for an unknown number of them.
const anyIndex = "[*]"

func (m *moduleInstance) expand(block *Block) expansion {
	if done, ok := m.expansions[block]; ok {
		return done
	}
	var result expansion
	result.value = m.remember(&m.values, block.Address(), block.Line, func() *Value {
		result.instances, result.value = m.instantiate(block)
		return result.value
	})
	m.expansions[block] = result
	return result
}

func (m *moduleInstance) instantiate(block *Block) ([]*Instance, *Value) {
	var instances []*Instance
	add := func(index string, s *scope, hiddenBy string, maybe bool) *Value {
		if m.instances++; m.instances > maxInstances {
			m.tooManyInstances(block)
		}
		instance := &Instance{Block: block, Address: m.prefix + block.Address() + index, scope: s}
		instance.HiddenBy = hiddenBy
		instance.Maybe = maybe
		if m.call != nil {
			instance.HiddenBy = cmp.Or(hiddenBy, m.call.HiddenBy)
			instance.Maybe = maybe || m.call.Maybe
		}
		instances = append(instances, instance)
		return instance.object()
	}

	s := m.scope()
	var elements []Element
	if expression := block.argument("for_each"); expression != nil {
		each := s.evaluate(expression)
		for i, element := range each.Iterate() {
			if m.fault != nil {
				break
			}
			key := element.Key
			if each.Kind() != Map {
				key = cmp.Or(element.Value, key)
			}
			inner := s.with("each", pairOf("key", key, "value", element.Value))
			instance := add(Index(key, i), inner, each.HiddenBy(), element.Maybe)
			elements = append(elements, Element{key, instance, element.Maybe})
		}
		return instances, newMap(elements, each.HiddenBy(), block.Line)
	}
	if expression := block.argument("count"); expression != nil {
		count := s.evaluate(expression)
		n, err := strconv.ParseFloat(count.Text(), 64)
		switch {
		case err != nil:
			// A condition gives one instance or none, so it hides nothing.
			index, hiddenBy := NewUnknown(count.HiddenBy(), block.Line), cmp.Or(count.HiddenBy(), unknownExpression)
			if isZeroOrOne(expression) {
				index, hiddenBy = integer(0, block.Line), ""
			}
			only := add(anyIndex, s.with("count", pairOf("index", index, "", nil)), hiddenBy, true)
			return instances, collection(List, []Element{{Value: only, Maybe: true}}, hiddenBy, block.Line)
		case n > maxInstances:
			m.tooManyInstances(block)
		}
		for i := 0; i < int(n) && m.fault == nil; i++ {
			inner := s.with("count", pairOf("index", integer(i, block.Line), "", nil))
			elements = append(elements, Element{Value: add("["+strconv.Itoa(i)+"]", inner, "", false)})
		}
		return instances, collection(List, elements, "", block.Line)
	}
	only := add("", s, "", false)
	return instances, only
}

func (m *moduleInstance) tooManyInstances(block *Block) {
	m.stop(block.Line, "%s takes the configuration past the limit of %d instances", block.Address(), maxInstances)
}

func isZeroOrOne(expression hcl.Expression) bool {
	choice, ok := expression.(*hclsyntax.ConditionalExpr)
	isSmall := func(branch hcl.Expression) bool {
		literal, ok := branch.(*hclsyntax.LiteralValueExpr)
		return ok && slices.Contains([]string{"0", "1"}, fromCty(literal.Val, 0).Text())
	}
	return ok && isSmall(choice.TrueResult) && isSmall(choice.FalseResult)
}

// Index writes the key of an instance. One that came out of a file is replaced by its position.
func Index(key *Value, position int) string {
	switch {
	case key.FromFile():
		return "[" + strconv.Itoa(position) + "]"
	case key.Kind() == Unknown:
		return anyIndex
	}
	return "[" + strconv.Quote(FillGaps(key.Text(), func(string) string { return "*" })) + "]"
}

// pairOf makes the object behind each, count or the iterator of a dynamic block.
func pairOf(firstName string, first *Value, secondName string, second *Value) *Value {
	return NewMap([]Element{
		{Key: NewString(firstName, 0), Value: first},
		{Key: NewString(secondName, 0), Value: second},
	}, 0)
}

// Iterate lists the keys and values that a loop sees. If none is known and there may be some, one stands for all.
func (v *Value) Iterate() []Element {
	if len(v.Elements()) == 0 && v.HiddenBy() != "" {
		each := NewUnknown(v.HiddenBy(), v.line)
		return []Element{{Key: each, Value: each, Maybe: true}}
	}
	if v.Kind() != List {
		return v.Elements()
	}
	elements := slices.Clone(v.elements)
	for i := range elements {
		if v.isSet && elements[i].Value != nil {
			elements[i].Key = elements[i].Value
		} else {
			elements[i].Key = integer(i, v.line)
		}
	}
	return elements
}

// Get evaluates an argument, or the nested blocks of a type as a list of maps. It gives null for what is not set.
func (i *Instance) Get(name string) *Value {
	return i.scope.remember(&i.values, name, i.Block.Line, func() *Value { return i.scope.member(i.Block.body, name) })
}

// LineOf gives the line that sets an argument, or else the block's.
func (i *Instance) LineOf(name string) int {
	if attribute, set := i.Block.body.Attributes[name]; set {
		return attribute.NameRange.Start.Line
	}
	return i.Block.Line
}

func (s *scope) member(body *hclsyntax.Body, name string) *Value {
	if attribute, set := body.Attributes[name]; set {
		return s.evaluate(attribute.Expr)
	}
	var blocks []Element
	hiddenBy := ""
	for _, block := range body.Blocks {
		switch {
		case nestedType(block) != name:
		case block.Type == name:
			blocks = append(blocks, Element{Value: s.body(block.Body)})
		default:
			made, hiddenByThis := s.dynamic(block)
			blocks = append(blocks, made...)
			hiddenBy = cmp.Or(hiddenBy, hiddenByThis)
		}
	}
	if len(blocks) == 0 {
		return nil
	}
	return collection(List, blocks, hiddenBy, blocks[0].Value.line)
}

// body evaluates the whole of a nested block.
func (s *scope) body(body *hclsyntax.Body) *Value {
	line := body.SrcRange.Start.Line
	var elements []Element
	for name, attribute := range body.Attributes {
		key := NewString(name, attribute.NameRange.Start.Line)
		elements = append(elements, Element{Key: key, Value: s.evaluate(attribute.Expr)})
	}
	seen := map[string]bool{}
	for _, block := range body.Blocks {
		if name := nestedType(block); !seen[name] {
			seen[name] = true
			elements = append(elements, Element{Key: NewString(name, line), Value: s.member(body, name)})
		}
	}
	return NewMap(elements, line)
}

func (s *scope) dynamic(block *hclsyntax.Block) (made []Element, hiddenBy string) {
	iterator := block.Labels[0]
	if attribute, set := block.Body.Attributes["iterator"]; set {
		iterator = hcl.ExprAsKeyword(attribute.Expr)
	}
	each := s.member(block.Body, "for_each")
	for _, element := range each.Iterate() {
		inner := s.with(iterator, pairOf("key", element.Key, "value", element.Value))
		for _, content := range block.Body.Blocks {
			if content.Type == "content" && s.spend(1, each.line) {
				made = append(made, Element{Value: inner.body(content.Body), Maybe: element.Maybe})
			}
		}
	}
	return made, each.HiddenBy()
}

// object is what a reference to the instance gives. Its attributes are evaluated one by one, when they are used,
// since two modules may each take an output of the other.
func (i *Instance) object() *Value {
	v := NewUnknown(i.Block.Address(), i.Block.Line)
	v.instance = i
	v.isObject = true
	return v
}

// attribute gives a module's output, or an argument that a resource sets. The rest is known only after apply.
func (i *Instance) attribute(name string, line int) *Value {
	var value *Value
	switch {
	case i.Block.Type == "module":
		if callee := i.callee(); callee != nil {
			return callee.output(name, line)
		}
	case name == "rendered":
		value = i.rendered()
	case i.Block.argument(name) != nil && (name == "name" || !strings.HasPrefix(i.Block.Type, "data.")):
		value = i.Get(name)
	}
	if value == nil {
		value = NewUnknown(i.Block.Address()+"."+name, line)
	}
	value = value.copy()
	value.instance = i
	value.isObject = false
	return value
}

func (i *Instance) callee() *moduleInstance {
	if i.module == nil {
		if m := i.scope.sources.called(i.scope.module, i.Block); m != nil {
			i.module = i.scope.newModuleInstance(m, i)
		}
	}
	return i.module
}

// Provider gives the configuration of the named provider that serves a resource, or the resources of a module call.
// Two instances that use the same one get the same pointer. One that is not written out has no arguments.
func (i *Instance) Provider(name string) *Instance {
	if expression := i.Block.argument("provider"); expression != nil {
		name = i.scope.providerName(expression)
	}
	pairs, _ := hcl.ExprMap(cmp.Or[hcl.Expression](i.Block.argument("providers"), &hclsyntax.ObjectConsExpr{}))
	for _, pair := range pairs {
		if i.scope.providerName(pair.Key) == name {
			name = i.scope.providerName(pair.Value)
			break
		}
	}
	m := i.scope.moduleInstance
	block, declared := m.module.blocks["provider."+name]
	switch {
	case !declared && m.call != nil:
		return m.call.Provider(name)
	case !declared:
		block = &Block{Type: "provider", Name: name, body: &hclsyntax.Body{}}
		m.module.blocks[block.Address()] = block
	}
	if m.providers[block] == nil {
		m.providers[block] = &Instance{Block: block, Address: m.prefix + block.Address(), scope: m.scope()}
	}
	return m.providers[block]
}

// providerName reads a reference such as aws.west, which JSON writes as text.
func (s *scope) providerName(expression hcl.Expression) string {
	traversal, diagnostics := hcl.AbsTraversalForExpr(expression)
	if diagnostics.HasErrors() {
		return s.evaluate(expression).Text()
	}
	return strings.Join(leadingNames(traversal), ".")
}
