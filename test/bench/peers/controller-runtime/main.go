// The benchmark's rival in Go: MyProxy's common path on controller-runtime, tuned as a careful author would.
// It reads KUBECONFIG, and takes the Deployment's spec as JSON in DEPLOYMENT_SPEC.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func main() {
	ctrl.SetLogger(zap.New())
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	api := schema.GroupVersion{Group: "gateway.example.com", Version: "v1alpha1"}
	metav1.AddToGroupVersion(clientscheme.Scheme, api)
	clientscheme.Scheme.AddKnownTypes(api, &MyProxy{}, &MyProxyList{})

	options := ctrl.Options{}
	options.Metrics = metricsserver.Options{BindAddress: "0"}
	options.Cache.DefaultTransform = cache.TransformStripManagedFields()
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
	if err != nil {
		return err
	}
	if slices.Contains(os.Args, "six-children") {
		return runSixChildren(ctx, manager)
	}
	if os.Getenv("WEBHOOK_PORT") != "" {
		return runAdmission(ctx, manager)
	}
	reconciler := &proxyReconciler{Client: manager.GetClient()}
	if err := json.Unmarshal([]byte(os.Getenv("DEPLOYMENT_SPEC")), &reconciler.model); err != nil {
		return err
	}
	if err := manager.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, instanceLabel, instanceOf); err != nil {
		return err
	}
	err = ctrl.NewControllerManagedBy(manager).
		WithOptions(controller.Options{MaxConcurrentReconciles: 16}).
		For(&MyProxy{}).
		Owns(&appsv1.Deployment{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(proxyOf)).
		Complete(reconciler)
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}

func instanceOf(pod client.Object) []string {
	return []string{pod.GetLabels()[instanceLabel]}
}

func proxyOf(_ context.Context, pod client.Object) []ctrl.Request {
	request := ctrl.Request{}
	request.Namespace, request.Name = pod.GetNamespace(), instanceOf(pod)[0]
	return []ctrl.Request{request}
}
