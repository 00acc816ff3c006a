package main

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
)

// An owner with six unrelated children, written the usual way: one after another.
type sixReconciler struct{ client.Client }

func runSixChildren(ctx context.Context, manager ctrl.Manager) error {
	err := ctrl.NewControllerManagedBy(manager).
		WithOptions(controller.Options{MaxConcurrentReconciles: 16}).
		For(&MyProxy{}).
		Owns(&corev1.ConfigMap{}).
		Complete(&sixReconciler{manager.GetClient()})
	if err != nil {
		return err
	}
	return manager.Start(ctx)
}

func (r *sixReconciler) Reconcile(ctx context.Context, key ctrl.Request) (ctrl.Result, error) {
	owner := &MyProxy{}
	if err := r.Get(ctx, key.NamespacedName, owner); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	for index := range 6 {
		child := &corev1.ConfigMap{}
		child.Namespace, child.Name = owner.Namespace, fmt.Sprintf("%s-%d", owner.Name, index)
		_, err := ctrl.CreateOrUpdate(ctx, r.Client, child, func() error {
			child.Data = map[string]string{"owner": owner.Name}
			return ctrl.SetControllerReference(owner, child, r.Scheme())
		})
		if err != nil {
			return ctrl.Result{}, client.IgnoreAlreadyExists(err)
		}
	}
	updated := owner.clone()
	updated.Status.ObservedGeneration = owner.Generation
	ready := metav1.Condition{
		Type:               "Ready",
		Status:             metav1.ConditionTrue,
		Reason:             "Available",
		Message:            "Every child is ready.",
		ObservedGeneration: owner.Generation,
	}
	if !meta.SetStatusCondition(&updated.Status.Conditions, ready) {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{}, r.Status().Patch(ctx, updated, client.MergeFrom(owner))
}
