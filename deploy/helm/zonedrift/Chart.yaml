apiVersion: v2
name: zonedrift
description: Watches whether live DNS and certificates still match Terraform state
version: 0.1.0
appVersion: 0.1.0
# For the preStop sleep, which needs no shell.
kubeVersion: ">=1.30.0-0"
