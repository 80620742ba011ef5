package lint

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestCloudFormation(t *testing.T) {
	const templates = `Resources:
  On: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateName: !Sub "${Env}-on", LaunchTemplateData: {MetadataOptions: {InstanceMetadataTags: enabled}}}}
  Unset: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {TagSpecifications: [{ResourceType: instance, Tags: [{Key: c/d}]}]}}}
`
	resource := func(kind, properties string) string {
		return templates + "  It: {Type: AWS::" + kind + ", Properties: {" + properties + "}}"
	}
	group := func(properties string) string { return resource("AutoScaling::AutoScalingGroup", properties) }
	const tagged = "Tags: [{Key: a/b, PropagateAtLaunch: true}], "
	mixed := func(base, overrides string) string {
		return group(tagged + "MixedInstancesPolicy: {LaunchTemplate: {LaunchTemplateSpecification: {LaunchTemplateId: !Ref " + base + "}, Overrides: [" + overrides + "]}}")
	}
	conflict := []string{"4 error imds-tag-conflict a/b"}
	runCases(t, []checkCase{
		{"by Ref", "", group(tagged + "LaunchTemplate: {LaunchTemplateId: {Ref: On}}"), conflict},
		{"by GetAtt", "", group(tagged + `LaunchTemplate: {LaunchTemplateId: {"Fn::GetAtt": [On, LaunchTemplateId]}}`), conflict},
		{"by name", "", group(tagged + `LaunchTemplate: {LaunchTemplateName: !Join ["-", [!Ref Env, "on"]]}`), conflict},
		{"a choice is not guessed", "", group(tagged + "LaunchTemplate: {LaunchTemplateId: !If [C, !Ref On, !Ref Unset]}"), nil},
		{"unset is not guessed", "", group(tagged + "LaunchTemplate: {LaunchTemplateId: !Ref Unset}"), nil},
		{"the base of a mixed group", "", mixed("On", "{InstanceType: a}"), conflict},
		{"an override", "", mixed("Unset", "{LaunchTemplateSpecification: {LaunchTemplateId: !Ref On}}"), conflict},
		{"a base that no override uses", "", mixed("On", "{LaunchTemplateSpecification: {LaunchTemplateId: !Ref Unset}}"), nil},
		{"which keys propagate", "", group(`LaunchTemplate: {LaunchTemplateId: !Ref On}, Tags: [{Key: a/1, PropagateAtLaunch: "True"}, {Key: a/2},
    {Key: a/3, PropagateAtLaunch: "false"}, {Key: a/4, PropagateAtLaunch: !Ref P}, {Key: !Sub "a/${B}"}, {Key: !Ref K}, !If [C, {Key: a/5}, !Ref AWS::NoValue]]`),
			[]string{"4 error imds-tag-conflict a/${B} a/1 a/2"}},
		{"an instance enables it", "", resource("EC2::Instance", "MetadataOptions: {InstanceMetadataTags: enabled}, LaunchTemplate: {LaunchTemplateId: !Ref Unset}"),
			[]string{"3 error imds-tag-conflict c/d"}},
		{"an instance disables it", "", resource("EC2::Instance", "MetadataOptions: {InstanceMetadataTags: disabled}, Tags: [{Key: a/b}], LaunchTemplate: {LaunchTemplateId: !Ref On}"), nil},
		{"a node group's tags stay off instances", "", resource("EKS::Nodegroup", "Tags: {a/b: c}, LaunchTemplate: {Id: !Ref On}"), nil},
		{"node group", "", resource("EKS::Nodegroup", `Labels: {bare: true, ref: !Ref A, "Fn::Transform": {Name: a},
    k8s.io/a: !Ref A,
    sub: !Sub "a b"},
  Taints: [{Key: a, Value: "", Effect: NO_EXECUTE}, {Key: !Ref K, Effect: NO_EXECUTE}, {Key: b, Effect: !Ref E},
    {Key: c, Effect: NoExecute}]`), []string{"5 error eks-reserved k8s.io/a", "6 error value-syntax sub", "8 error effect-spelling c"}},
		{"a label that is left out", "", resource("EKS::Nodegroup", `Labels: {k8s.io/a: !Ref "AWS::NoValue"}`), nil},
		{"loops", "", `Resources:
  Fn::ForEach::Teams: [Team, [a, b], {"Fn::ForEach::Zones": [Zone, !Ref Zones, {
    "${Team}&{Zone}": {Type: AWS::EKS::Nodegroup, Properties: {Labels: {"&{Zone}": a, k8s.io/a: !Ref Team}}}}]}]`, []string{"3 error eks-reserved k8s.io/a"}},
		{"51 taints", "", resource("EKS::Nodegroup", `Tags: {"nodemeta:ignore": "true"}, Taints: [`+numbered("{Key: t%d, Effect: NO_EXECUTE}", 51)+"]"),
			[]string{"4 error eks-limit t51"}},
		{"hints and declarations", "", resource("EKS::Nodegroup", "Tags: {"+hint+"resources/memory: !Ref M,\n "+hint+"resources/a: 9GB,\n "+hint+`taints/a: !Ref V,
 "nodemeta:taint/a": "b:NO_EXECUTE",
 "nodemeta:label/a b": c, "nodemeta:taint/k8s.io/a": ":NoExecute"}`), []string{
			"5 warning tag-unusable " + hint + "resources/a", "6 warning tag-unusable " + hint + "taints/a",
			"7 error effect-spelling nodemeta:taint/a", "8 error key-syntax nodemeta:label/a b"}},
		{"a hint that propagates", "", group("Tags: [{Key: " + hint + "label/a, PropagateAtLaunch: true}]"), []string{"4 warning tag-on-instances " + hint + "label/a"}},
		{"51 tags", "", group("Tags: [" + numbered("{Key: t%d}", 51) + "]"), []string{"4 error tag-limit t51"}},
		{"a long value", "", group("Tags: [{Key: a, Value: " + strings.Repeat("v", 257) + "}]"), []string{"4 error tag-too-long a"}},
		{"user data with functions", "", `Resources:
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            /etc/eks/bootstrap.sh ${Cluster.Name} --kubelet-extra-args '--node-labels=a=${AWS::Region},k8s.io/a=${B},c=d'
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      LaunchTemplate: {LaunchTemplateId: !Ref Launch}
      Tags: [{Key: "nodemeta:enable", Value: "true", PropagateAtLaunch: false}, ` + numbered("{Key: t%d}", 46) + "]",
			[]string{"9 warning tag-limit c", "9 error kubelet-label k8s.io/a"}},
	})
}

func TestTerraform(t *testing.T) {
	change := func(address, kind, after, unknown string) string {
		return `{"address": "` + address + `", "type": "` + kind + `", "change": {"after": ` + after + `, "after_unknown": ` + unknown + "}}"
	}
	plan := func(configuration string, changes ...string) string {
		return `{"format_version": "1.2", "resource_changes": [` + "\n" + strings.Join(changes, ",\n") + `], "configuration": {"root_module": ` + configuration + "}}"
	}
	template := func(address, setting, more string) string {
		return change(address, "aws_launch_template", `{"metadata_options": [{"instance_metadata_tags": "`+setting+`"}]`+more+"}", "{}")
	}
	group := func(address, reference string) string {
		return change(address, "aws_autoscaling_group", `{"launch_template": [`+reference+`], "tag": [{"key": "a/b", "value": "", "propagate_at_launch": true}]}`, "{}")
	}
	refers := func(references string) string {
		return `{"resources": [{"address": "aws_autoscaling_group.g", "expressions": {"launch_template": [{"id": {"references": [` + references + "]}}]}}]}"
	}
	script := base64.StdEncoding.EncodeToString([]byte("#!/bin/sh\n/etc/eks/bootstrap.sh a --kubelet-extra-args --node-labels=k8s.io/a=b"))
	conflict := []string{"3 error imds-tag-conflict a/b"}
	runCases(t, []checkCase{
		{"by id", "", plan("{}", template("aws_launch_template.t", "enabled", `, "id": "lt-1"`), group("aws_autoscaling_group.g", `{"id": "lt-1"}`)), conflict},
		{"by name", "", plan("{}", template("aws_launch_template.t", "enabled", `, "name": "t"`), group("aws_autoscaling_group.g", `{"name": "t"}`)), conflict},
		{"a neighbour is not guessed", "", plan("{}", template("aws_launch_template.t", "enabled", ""), group("aws_autoscaling_group.g", "{}")), nil},
		{"by reference", "", plan(refers(`"aws_launch_template.t.id", "aws_launch_template.t"`),
			template("aws_launch_template.t", "enabled", ""), group("aws_autoscaling_group.g", "{}")), conflict},
		{"a choice is not guessed", "", plan(refers(`"aws_launch_template.t.id", "aws_launch_template.t", "var.other"`),
			template("aws_launch_template.t", "enabled", ""), group("aws_autoscaling_group.g", "{}")), nil},
		{"for_each", "", plan(refers(`"aws_launch_template.t", "each.key"`),
			template(`aws_launch_template.t[\"a.b\"]`, "enabled", ""), group(`aws_autoscaling_group.g[\"a.b\"]`, "{}"),
			template(`aws_launch_template.t[\"c\"]`, "disabled", ""), group(`aws_autoscaling_group.g[\"c\"]`, "{}")), conflict},
		{"through an output and a variable", "", plan(`{"module_calls": {
  "launch": {"module": {"outputs": {"id": {"expression": {"references": ["aws_launch_template.t[0].id", "aws_launch_template.t[0]", "aws_launch_template.t"]}}}}},
  "nodes": {"expressions": {"template": {"references": ["module.launch.id", "module.launch"]}}, "module": `+refers(`"var.template"`)+"}}}",
			template("module.launch.aws_launch_template.t[0]", "enabled", ""), group("module.nodes[1].aws_autoscaling_group.g", "{}")), conflict},
		{"unknown values", "", plan("{}", change("aws_eks_node_group.n", "aws_eks_node_group",
			`{"labels": {"a": null, "dropped": null, "b": "${x}"}, "taint": [{"key": "t"}]}`,
			`{"labels": {"a": true, "k8s.io/a": true}, "taint": [{"effect": true}], "tags": true}`)),
			[]string{"2 error value-syntax b", "2 error eks-reserved k8s.io/a"}},
		{"what is destroyed", "", plan("{}", change("aws_eks_node_group.n", "aws_eks_node_group", "null", "{}"), template("aws_launch_template.t", "enabled", "")), nil},
		{"user data", "", plan("{}", template("aws_launch_template.t", "", `, "user_data": "`+script+`"`)), []string{"2 error kubelet-label k8s.io/a"}},
		{"one tag", "", plan("{}", change("aws_autoscaling_group_tag.t", "aws_autoscaling_group_tag", `{"tag": [{"key": "`+hint+`taint/a", "value": "b"}]}`, "{}")),
			[]string{"2 warning tag-unusable " + hint + "taint/a"}},
		{"one tag joins its group", "", plan("{}", template("aws_launch_template.t", "enabled", `, "id": "lt-1"`),
			change("aws_autoscaling_group_tag.a", "aws_autoscaling_group_tag", `{"autoscaling_group_name": "g", "tag": [{"key": "a/b", "propagate_at_launch": true}]}`, "{}"),
			change("aws_autoscaling_group_tag.b", "aws_autoscaling_group_tag", `{"autoscaling_group_name": "other", "tag": [{"key": "c/d", "propagate_at_launch": true}]}`, "{}"),
			change("aws_autoscaling_group.g", "aws_autoscaling_group", `{"name": "g", "launch_template": [{"id": "lt-1"}]}`, "{}")), conflict},
		{"planned values and default tags", "", `{"format_version": "1.0", "planned_values": {"root_module": {"child_modules": [{"child_modules": [{"resources": [
  {"address": "a", "type": "aws_instance", "values": {"metadata_options": [{"instance_metadata_tags": "enabled"}], "tags": {}, "tags_all": {"a/b": "c"}}},
  {"address": "b", "mode": "data", "type": "aws_eks_node_group", "values": {"labels": {"k8s.io/a": "b"}}}]}]}]}}}`, []string{"2 error imds-tag-conflict a/b"}},
	})
}
