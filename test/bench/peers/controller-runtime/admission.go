package main

import (
	"context"
	"errors"
	"os"
	"strconv"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Serves a validating webhook on WEBHOOK_PORT, with the certificate in CERT_DIR.
func runAdmission(ctx context.Context, manager ctrl.Manager) error {
	port, err := strconv.Atoi(os.Getenv("WEBHOOK_PORT"))
	if err != nil {
		return err
	}
	server := webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: port, CertDir: os.Getenv("CERT_DIR")})
	server.Register("/validate/myproxy-admission", admission.WithValidator(manager.GetScheme(), replicaLimit{}))
	return server.Start(ctx)
}

type replicaLimit struct{}

func (replicaLimit) ValidateCreate(_ context.Context, proxy *MyProxy) (admission.Warnings, error) {
	if proxy.Spec.Replicas > 10 {
		return nil, errors.New("too many replicas")
	}
	return nil, nil
}

func (replicaLimit) ValidateUpdate(context.Context, *MyProxy, *MyProxy) (admission.Warnings, error) {
	return nil, nil
}

func (replicaLimit) ValidateDelete(context.Context, *MyProxy) (admission.Warnings, error) {
	return nil, nil
}
