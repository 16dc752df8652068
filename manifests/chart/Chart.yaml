apiVersion: v2
name: keelhook
description: Admission and conversion webhook for Cluster API management clusters
type: application
# `make generated` copies both from pyproject.toml.
version: "0.2.0"
appVersion: "0.2.0"
kubeVersion: ">=1.30.0-0"
keywords: [cluster-api, metal3, admission-webhook]
