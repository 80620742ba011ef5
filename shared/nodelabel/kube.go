package nodelabel

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"nodemeta/shared/fleet"
)

// Connect gives the address of a cluster's API and the credentials for it.
type Connect func(context.Context, fleet.Endpoint) (*rest.Config, error)

// SignIn connects as the AWS identity in cfg. The token is a presigned GetCallerIdentity request that names the
// cluster.
// Making it needs neither a permission nor a route to STS, and it lasts 15 minutes.
func SignIn(cfg aws.Config) Connect {
	presigner := sts.NewPresignClient(sts.NewFromConfig(cfg))
	return func(ctx context.Context, endpoint fleet.Endpoint) (*rest.Config, error) {
		request, err := presigner.PresignGetCallerIdentity(
			ctx,
			&sts.GetCallerIdentityInput{},
			sts.WithPresignClientFromClientOptions(sts.WithAPIOptions(
				smithyhttp.SetHeaderValue("x-k8s-aws-id", endpoint.Cluster),
				smithyhttp.SetHeaderValue("X-Amz-Expires", "60"), // EKS requires it, and the presigner does not add it
			)),
		)
		if err != nil {
			return nil, fmt.Errorf("sign in to cluster %q: %w", endpoint.Cluster, err)
		}
		return &rest.Config{
			Host: endpoint.URL, TLSClientConfig: rest.TLSClientConfig{CAData: endpoint.CA},
			BearerToken: "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(request.URL)),
		}, nil
	}
}

// nodes is the three calls that the shipped ClusterRole allows.
type nodes struct{ client *rest.RESTClient }

func newNodes(config *rest.Config) (nodes, error) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Node{}, &corev1.NodeList{})
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	config.APIPath, config.GroupVersion = "/api", &corev1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent, config.Timeout, config.QPS, config.Burst = "nodemeta", 15*time.Second, 20, 50
	client, err := rest.RESTClientFor(config)
	return nodes{client}, err
}

func (n nodes) get(ctx context.Context, name string) (*corev1.Node, error) {
	var node corev1.Node
	return &node, n.client.Get().Resource("nodes").Name(name).Do(ctx).Into(&node)
}

// list drops each Node's status, which is most of its size.
func (n nodes) list(ctx context.Context) (map[string]*corev1.Node, error) {
	all := map[string]*corev1.Node{}
	for next := ""; ; {
		var page corev1.NodeList
		if err := n.client.Get().Resource(
			"nodes").Param("limit", "200").Param("continue", next).Do(ctx).Into(&page); err != nil {
			return nil, err
		}
		for _, node := range page.Items {
			node.Status, node.ManagedFields, node.Annotations = corev1.NodeStatus{}, nil, nil
			all[node.Name] = &node
		}
		if next = page.Continue; next == "" {
			return all, nil
		}
	}
}

// patch merges. Server-side apply would create a Node that is missing.
func (n nodes) patch(ctx context.Context, name string, p patch) error {
	body, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return n.client.Patch(
		types.MergePatchType).Resource("nodes").Name(name).Param("fieldManager", "nodemeta").Body(body).Do(ctx).Error()
}
