package why

import (
	"fmt"
	"slices"
	"strings"

	"nodemeta/internal/rules"
	"nodemeta/shared/finding"
)

// whatStops lists what keeps the group from waking for any pod.
func (c *candidate) whatStops() []Cause {
	stops := slices.Clone(c.CannotLaunch)
	if found, missing := c.setup.Finds(c.ASG); !found {
		stops = append(stops, undiscovered(missing))
	}
	if c.ASG.DesiredSize >= c.ASG.MaxSize {
		stops = append(stops, c.full())
	}
	if c.ASG.LaunchSuspended {
		stops = append(stops, Cause{
			Reason: Suspended, Brief: "Launch is suspended",
			Message: "The group's Launch process is suspended.",
			Fix: c.aws("autoscaling resume-processes --auto-scaling-group-name %s --scaling-processes Launch",
				finding.Shell(c.ASG.Name)),
		})
	}
	return stops
}

func (c *candidate) aws(format string, args ...any) string {
	return "aws " + fmt.Sprintf(format, args...) + " --region " + finding.Shell(c.question.Region)
}

func undiscovered(missing []string) Cause {
	cause := Cause{
		Reason: Undiscovered, Brief: "undiscovered",
		Message: "The autoscaler manages only the groups that its --nodes flags name.",
		Fix:     "Name the group in a --nodes flag, or use --node-group-auto-discovery.",
	}
	for _, tag := range missing {
		key, _, _ := strings.Cut(tag, "=")
		cause.Keys = append(cause.Keys, key)
	}
	if len(missing) > 0 {
		cause.Message = "The autoscaler does not manage the group, which lacks its discovery tags."
		cause.Fix = "Tag the Auto Scaling group with " + strings.Join(missing, " and ") + "."
	}
	return cause
}

func (c *candidate) full() Cause {
	larger := max(c.ASG.MaxSize, c.ASG.DesiredSize) + 1
	command := c.aws("autoscaling update-auto-scaling-group --auto-scaling-group-name %s --max-size %d",
		finding.Shell(c.ASG.Name), larger)
	if c.Managed() {
		command = c.aws("eks update-nodegroup-config --cluster-name %s --nodegroup-name %s --scaling-config maxSize=%d",
			finding.Shell(c.NodeGroup.Cluster), finding.Shell(c.NodeGroup.Name), larger)
	}
	return Cause{
		Reason: MaxSize, Brief: fmt.Sprintf("at its maximum of %d", c.ASG.MaxSize),
		Message: fmt.Sprintf("The group is at its maximum size, %d.", c.ASG.MaxSize),
		Fix:     "Raise the maximum where the group is managed, or:\n" + command,
	}
}

// minorFaults lists the faults that do not keep the group from waking.
func (c *candidate) minorFaults() (causes []Cause) {
	for _, f := range c.hints.Findings(c.Group.Group) {
		if f.Rule == rules.KubeletLabel.Name || f.Rule == rules.UserDataFatal.Name {
			causes = append(causes, Cause{
				Reason: CannotLaunch, Keys: f.Keys, Message: f.Message, Fix: f.Fix, Brief: "its nodes cannot join",
			})
		}
	}
	for _, issue := range c.NodeGroup.Issues {
		causes = append(causes, Cause{
			Reason: Unhealthy, Keys: []string{issue.Code}, Brief: issue.Code,
			Message: fmt.Sprintf("EKS reports the health issue %s: %s", issue.Code, issue.Message),
			Fix:     "Mend what EKS reports. Until then, launches may fail.",
		})
	}
	if c.LastFailure != "" {
		causes = append(causes, Cause{
			Reason: Unhealthy, Brief: "last launch failed",
			Message: "The group's last launch failed: " + c.LastFailure,
			Fix:     "Mend what AWS names. After a failure, the autoscaler leaves a group alone for 5 to 30 minutes.",
		})
	}
	return causes
}
