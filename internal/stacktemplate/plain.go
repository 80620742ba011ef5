// Package stacktemplate turns template.yaml into plain CloudFormation, because StackSets refuse the SAM transform.
// It knows only the parts of SAM that the template uses, and gives resources the logical ids that SAM would.
// Its tests hold the template to the code: rules to sample events, and permissions to calls.
package stacktemplate

import (
	"bytes"
	"fmt"
	"maps"
	"path"

	"go.yaml.in/yaml/v3"
)

type fields = map[string]yaml.Node

type resource struct {
	Type       string `yaml:"Type"`
	Condition  string `yaml:"Condition,omitempty"`
	Metadata   fields `yaml:"Metadata,omitempty"`
	Properties fields `yaml:"Properties,omitempty"`
}

type template struct {
	Version     string `yaml:"AWSTemplateFormatVersion"`
	Transform   string `yaml:"Transform,omitempty"`
	Description string `yaml:"Description"`
	Parameters  fields `yaml:"Parameters"`
	Rules       fields `yaml:"Rules"`
	Conditions  fields `yaml:"Conditions"`
	Globals     struct {
		Function fields `yaml:"Function"`
	} `yaml:"Globals,omitempty"`
	Resources map[string]resource `yaml:"Resources"`
	Outputs   fields              `yaml:"Outputs"`
}

// ZipName is the name of a function's package, both as it is built and as the plain template looks for it.
func ZipName(function, version, architecture string) string {
	return fmt.Sprintf("%s_%s_%s.zip", function, version, architecture)
}

// Plain converts the SAM template. Its functions are read from the bucket CodeBucketPrefix-REGION, since Lambda takes
// code only from its own region.
func Plain(sam []byte, version string) ([]byte, error) {
	var t template
	decoder := yaml.NewDecoder(bytes.NewReader(sam))
	decoder.KnownFields(true)
	if err := decoder.Decode(&t); err != nil {
		return nil, err
	}
	for id, r := range maps.Clone(t.Resources) {
		if r.Type == "AWS::Serverless::Function" {
			if err := t.expand(id, r, version); err != nil {
				return nil, fmt.Errorf("%s: %w", id, err)
			}
		}
	}
	t.Transform, t.Globals.Function = "", nil
	t.Parameters["CodeBucketPrefix"] = node(
		`{Type: String, MinLength: 1, Description: The function zips are in the bucket with this name followed by -REGION.}`,
	)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(t)
	return out.Bytes(), err
}

// node parses a constant of this file.
func node(format string, args ...any) yaml.Node {
	var document yaml.Node
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, args...), &document); err != nil {
		panic(err)
	}
	return *document.Content[0]
}

// merged adds a function's own settings to the global ones, map by map.
func merged(global, own yaml.Node) yaml.Node {
	if global.Kind != yaml.MappingNode || own.Kind != yaml.MappingNode {
		return own
	}
	global.Content = append([]*yaml.Node{}, global.Content...)
next:
	for i := 0; i < len(own.Content); i += 2 {
		for j := 0; j < len(global.Content); j += 2 {
			if global.Content[j].Value == own.Content[i].Value {
				global.Content[j+1] = new(merged(*global.Content[j+1], *own.Content[i+1]))
				continue next
			}
		}
		global.Content = append(global.Content, own.Content[i:i+2]...)
	}
	return global
}

func (t *template) expand(id string, function resource, version string) error {
	properties := maps.Clone(t.Globals.Function)
	for name, value := range function.Properties {
		properties[name] = merged(properties[name], value)
	}
	var events map[string]resource
	var invoke struct {
		DestinationConfig struct {
			OnFailure fields `yaml:"OnFailure"`
		} `yaml:"DestinationConfig"`
	}
	if err := new(properties["Events"]).Decode(&events); err != nil {
		return err
	}
	if err := new(properties["EventInvokeConfig"]).Decode(&invoke); err != nil {
		return err
	}
	add := func(suffix, kind string, properties fields) {
		t.Resources[id+suffix] = resource{Type: kind, Condition: function.Condition, Properties: properties}
	}
	self, destination := node("!Ref %s", id), invoke.DestinationConfig.OnFailure["Destination"]
	add("EventInvokeConfig", "AWS::Lambda::EventInvokeConfig", fields{
		"FunctionName":      self,
		"Qualifier":         node("$LATEST"),
		"DestinationConfig": node("OnFailure: {Destination: %s %s}", destination.Tag, destination.Value),
	})
	for name, event := range events {
		p := event.Properties
		rename := func(from, to string) { p[to] = p[from]; delete(p, from) }
		switch event.Type {
		case "SQS":
			rename("Queue", "EventSourceArn")
			p["FunctionName"] = self
			add(name, "AWS::Lambda::EventSourceMapping", p)
			continue
		case "Schedule":
			rename("Schedule", "ScheduleExpression")
		case "EventBridgeRule":
			rename("Pattern", "EventPattern")
		default:
			return fmt.Errorf("event %s has the type %q, which is not converted", name, event.Type)
		}
		p["Targets"] = node("[{Id: %sLambdaTarget, Arn: !GetAtt %s.Arn}]", id+name, id)
		add(name, "AWS::Events::Rule", p)
		add(name+"Permission", "AWS::Lambda::Permission", fields{
			"Action": node(
				"lambda:InvokeFunction",
			),
			"FunctionName": self,
			"Principal":    node("events.amazonaws.com"),
			"SourceArn":    node("!GetAtt %s.Arn", id+name),
		})
	}
	properties["Code"] = node(
		`{S3Bucket: !Sub "${CodeBucketPrefix}-${AWS::Region}", S3Key: !Sub %q}`,
		ZipName(path.Base(properties["CodeUri"].Value), version, "${Architecture}"),
	)
	for _, name := range []string{"CodeUri", "Events", "EventInvokeConfig"} {
		delete(properties, name)
	}
	delete(function.Metadata, "BuildMethod")
	function.Type, function.Properties = "AWS::Lambda::Function", properties
	t.Resources[id] = function
	return nil
}
