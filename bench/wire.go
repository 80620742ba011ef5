//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"time"

	"nodemeta/internal/account"
	"nodemeta/internal/hinttag"
	"nodemeta/internal/loopback"
	"nodemeta/internal/run"
	"nodemeta/internal/testbed"
	"nodemeta/shared/cloud"
	"nodemeta/shared/function"
	"nodemeta/shared/propagate"
	"nodemeta/shared/settings"
)

// measureWire tags one group with ten labels against moto: by a warm function, and by the AWS CLI's describe and write.
func measureWire(r results) error {
	log.Print("Tagging a group against moto")
	endpoint, stop, err := loopback.Moto()
	if err != nil {
		return err
	}
	defer stop()
	for _, variable := range loopback.Environment(endpoint) {
		name, value, _ := strings.Cut(variable, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	err = errors.Join(err, os.Unsetenv("AWS_PROFILE"))
	aws := func(line string) string {
		out, fault := exec.Command("aws", strings.Fields(line)...).CombinedOutput()
		if fault != nil {
			err = errors.Join(err, fmt.Errorf("aws %s: %s", line, out))
		}
		return strings.TrimSpace(string(out))
	}
	const role, query = " arn:aws:iam::" + loopback.Account + ":role/eks", " --output text --query nodegroup.resources.autoScalingGroups[0].name"
	aws("eks create-cluster --name prod --resources-vpc-config {} --role-arn" + role)
	group := aws(
		"eks create-nodegroup --cluster-name prod --nodegroup-name g --subnets s --labels a=1,b=1,c=1,d=1,e=1,f=1,g=1,h=1,i=1,j=1 --node-role" + role + query,
	)
	aws(
		"ec2 create-launch-template --launch-template-name nodes --launch-template-data ImageId=ami-12c6146b,InstanceType=m5.large",
	)
	create := "autoscaling create-auto-scaling-group --launch-template LaunchTemplateName=nodes --min-size 0 --max-size 1 --availability-zones eu-west-1a --auto-scaling-group-name " + group
	write := "autoscaling create-or-update-tags --tags"
	for _, label := range "abcdefghij" {
		write += fmt.Sprintf(
			" ResourceId=%s,ResourceType=auto-scaling-group,Key=%s%c,Value=1,PropagateAtLaunch=false",
			group,
			hinttag.LabelPrefix,
			label,
		)
	}

	s, _ := settings.Load(func(string) string { return "" }) // the defaults are valid
	cfg, fault := cloud.Config(context.Background(), "", "")
	err = errors.Join(err, fault)
	warm := function.Wire(
		"propagate",
		s,
		account.Live(cfg),
		io.Discard,
		func(s settings.Settings, acct account.Account) run.Handler {
			return propagate.New(s, acct.Cloud(s), acct.Queue(s))
		},
	)
	onAFreshGroup := func(tag func()) time.Duration {
		aws(create)
		defer aws("autoscaling delete-auto-scaling-group --auto-scaling-group-name " + group)
		began := time.Now()
		tag()
		return time.Since(began)
	}
	var ours, theirs []time.Duration
	for i := 0; i < 11 && err == nil; i++ {
		ours = append(ours, onAFreshGroup(func() {
			if reply, fault := warm.Invoke(
				context.Background(),
				testbed.NodeGroupUpdated("prod", "g"),
			); fault != nil ||
				len(reply.Changes) < 10 {
				err = errors.Join(err, fault, errors.New("the function did not write the hints"))
			}
		}))
		theirs = append(theirs, onAFreshGroup(func() {
			aws("eks describe-nodegroup --cluster-name prod --nodegroup-name g" + query)
			aws(write)
		}))
	}
	if err == nil {
		faster := ratio(median(theirs), median(ours))
		r.add(
			"Tagging a group with 10 labels, against the AWS CLI",
			fmt.Sprintf(
				"%d ms against %d ms: %.0f times faster",
				median(ours).Milliseconds(),
				median(theirs).Milliseconds(),
				faster,
			),
			"20 times",
			faster >= 20,
		)
	}
	return err
}
