package manifest

import (
	"slices"
	"strings"
)

// stack finds a CloudFormation template's launch templates by the names that other resources use.
type stack struct{ byLogicalID, byName map[string]*Resource }

// stackResources lists a loop's resources once, with its variable unresolved.
func stackResources(section node) []pair {
	var resources []pair
	for _, p := range section.pairs() {
		if loop := p.value.items(); strings.HasPrefix(p.key.Value, "Fn::ForEach::") && len(loop) == 3 {
			resources = append(resources, stackResources(loop[2])...)
		} else {
			resources = append(resources, p)
		}
	}
	return resources
}

func (f *File) readStack(doc node) {
	resources := stackResources(doc.get("Resources"))
	s := stack{map[string]*Resource{}, map[string]*Resource{}}
	for _, p := range resources {
		properties := p.value.get("Properties")
		switch p.value.get("Type").str() {
		case "AWS::EC2::LaunchTemplate":
			r := f.add(Template, p.key.Value)
			data := properties.get("LaunchTemplateData")
			r.readStackLaunch(data)
			for _, specification := range r.records(data, "TagSpecifications") {
				if specification.get("ResourceType").str() == "instance" {
					r.readStackTags(specification)
				}
			}
			s.byLogicalID[r.Name] = r.Resource
			// Two names that use other functions may spell alike and still differ.
			if name := render(properties.get("LaunchTemplateName"), asWritten); name != "" && !strings.Contains(name, "${Fn::") {
				s.byName[name] = r.Resource
			}
		case "AWS::AutoScaling::LaunchConfiguration":
			r := f.add(Template, p.key.Value)
			r.readStackLaunch(properties)
			s.byLogicalID[r.Name] = r.Resource
		}
	}
	for _, p := range resources {
		properties := p.value.get("Properties")
		template := properties.get("LaunchTemplate")
		switch p.value.get("Type").str() {
		case "AWS::EKS::Nodegroup":
			r := f.add(ManagedGroup, p.key.Value)
			r.Labels = r.entries(properties, "Labels")
			r.readTaints(properties, "Taints", "Key", "Value", "Effect")
			r.readTagMap(properties, "Tags", false)
			r.OwnTemplate = !template.absent()
			r.launches(s.find(template.get("Id"), template.get("Name")))
		case "AWS::AutoScaling::AutoScalingGroup":
			r := f.add(Group, p.key.Value)
			r.readStackTags(properties)
			r.launches(s.find(properties.get("LaunchConfigurationName"), node{}))
			mixed := properties.get("MixedInstancesPolicy", "LaunchTemplate")
			var overrides []node
			for _, override := range mixed.get("Overrides").items() {
				overrides = append(overrides, override.get("LaunchTemplateSpecification"))
			}
			for _, used := range append(launched(mixed.get("LaunchTemplateSpecification"), overrides), template) {
				r.launches(s.find(used.get("LaunchTemplateId"), used.get("LaunchTemplateName")))
			}
		case "AWS::EC2::Instance":
			r := f.add(Instance, p.key.Value)
			r.readStackLaunch(properties)
			r.readStackTags(properties)
			r.launches(s.find(template.get("LaunchTemplateId"), template.get("LaunchTemplateName")))
		}
	}
}

// launched gives the template references that a mixed group uses: the base only if some override lacks its own.
func launched(base node, overrides []node) []node {
	if len(overrides) == 0 || slices.ContainsFunc(overrides, node.absent) {
		return append(overrides, base)
	}
	return overrides
}

func (r reader) launches(template *Resource) {
	if template != nil && !slices.Contains(r.Templates, template) {
		r.Templates = append(r.Templates, template)
	}
}

func (r reader) readStackLaunch(data node) {
	r.readMetadataTags(data.get("MetadataOptions", "InstanceMetadataTags"))
	r.readUserData(data.field("UserData"))
}

// readStackTags takes an omitted PropagateAtLaunch as true, as Auto Scaling does.
func (r reader) readStackTags(parent node) {
	for _, record := range r.records(parent, "Tags") {
		entry, propagate := r.entry(record, "Key", "Value"), r.text(record.get("PropagateAtLaunch"))
		r.Tags = append(r.Tags, Tag{entry, !propagate.Set || propagate.isTrue()})
	}
}

func (s stack) find(id, name node) *Resource {
	if reference, ok := strings.CutPrefix(render(id, asWritten), "${"); ok {
		return s.byLogicalID[strings.TrimSuffix(strings.TrimSuffix(reference, "}"), ".LaunchTemplateId")]
	}
	return s.byName[render(name, asWritten)]
}
