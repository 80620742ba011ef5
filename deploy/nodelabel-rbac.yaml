# Lets nodemeta's nodelabel function read and patch Nodes. It cannot create or delete one.
#
# Map the function's role, which is the stack's NodeLabelRoleArn output, to the group below:
#
#   aws eks create-access-entry --cluster-name CLUSTER --principal-arn ROLE_ARN --kubernetes-groups nodemeta
#   kubectl apply -f deploy/nodelabel-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodemeta-nodelabel
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodemeta-nodelabel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodemeta-nodelabel
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: nodemeta
