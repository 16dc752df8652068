# Keelhook's namespace and duplicate-key rules for a Metal3MachineTemplate, for OPA.
package system

spec := input.request.object.spec

mapping := object.get(spec, "failureDomainDataTemplates", [])

references[sprintf("spec.template.spec.%s", [field])] := spec.template.spec[field] if {
	some field in ["dataTemplate", "userData", "metaData", "networkData"]
}

references[sprintf("spec.failureDomainDataTemplates[%d].dataTemplate", [index])] := entry.dataTemplate if {
	some index, entry in mapping
}

faults contains sprintf("%s.namespace: %q is another namespace", [path, reference.namespace]) if {
	some path, reference in references
	not reference.namespace in {"", input.request.namespace}
}

faults contains sprintf("spec.failureDomainDataTemplates[%d]: repeats entry %d", [later, first]) if {
	some first, later
	mapping[first].failureDomain == mapping[later].failureDomain
	first < later
}

main := {
	"apiVersion": input.apiVersion,
	"kind": "AdmissionReview",
	"response": {
		"uid": input.request.uid,
		"allowed": count(faults) == 0,
		"status": {"message": concat("; ", faults)},
	},
}
