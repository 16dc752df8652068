"""The rules of Cluster API's own kinds."""

from keelhook.webhooks.rules.cluster_api import class_patches, cluster_classes, references

RULES = (*cluster_classes.RULES, *class_patches.RULES, *references.RULES)
