apiVersion: v2
name: gleaner
description: Collects the Kubernetes objects that an ownerReference cannot, with proof, backup and an audit trail.
type: application
version: 0.1.0
appVersion: 0.1.0
