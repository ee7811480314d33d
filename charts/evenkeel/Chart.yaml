apiVersion: v2
name: evenkeel
description: Keeps AWS resources matching their Crossplane manifests, and stays quiet once they do
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.25.0-0"
keywords: [aws, crossplane, operator]
