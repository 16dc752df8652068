# Written by `python -m keelhook.tools.remaining.refresh`.
provider: AWS
release: v2.11.1
group: bootstrap.cluster.x-k8s.io
kinds: [EKSConfig, EKSConfigTemplate]
served: [v1beta2]
since: v2.0.0
contract: v1beta1
dropped: {v1alpha3: v2.0.0, v1alpha4: v2.0.0, v1beta1: v2.4.0}
---
provider: AWS
release: v2.11.1
group: bootstrap.cluster.x-k8s.io
kinds: [NodeadmConfig, NodeadmConfigTemplate]
served: [v1beta2]
since: v2.11.0
contract: v1beta1
---
provider: AWS
release: v2.11.1
group: controlplane.cluster.x-k8s.io
kinds: [AWSManagedControlPlane]
served: [v1beta2]
since: v2.0.0
contract: v1beta1
dropped: {v1alpha3: v2.0.0, v1alpha4: v2.0.0, v1beta1: v2.4.0}
---
provider: AWS
release: v2.11.1
group: controlplane.cluster.x-k8s.io
kinds: [AWSManagedControlPlaneTemplate]
served: [v1beta2]
since: v2.9.0
contract: v1beta1
---
provider: AWS
release: v2.11.1
group: controlplane.cluster.x-k8s.io
kinds: [ROSAControlPlane]
served: [v1beta2]
since: v2.3.0
contract: v1beta1
---
provider: AWS
release: v2.11.1
group: infrastructure.cluster.x-k8s.io
kinds: [AWSCluster, AWSMachine, AWSMachineTemplate]
served: [v1beta2]
since: v2.0.0
contract: v1beta1
dropped: {v1alpha2: v0.7.0, v1alpha3: v2.0.0, v1alpha4: v2.0.0, v1beta1: v2.4.0}
---
provider: AWS
release: v2.11.1
group: infrastructure.cluster.x-k8s.io
kinds: [AWSClusterControllerIdentity, AWSClusterRoleIdentity, AWSClusterStaticIdentity,
  AWSFargateProfile, AWSMachinePool, AWSManagedMachinePool]
served: [v1beta2]
since: v2.0.0
contract: v1beta1
dropped: {v1alpha3: v2.0.0, v1alpha4: v2.0.0, v1beta1: v2.4.0}
---
provider: AWS
release: v2.11.1
group: infrastructure.cluster.x-k8s.io
kinds: [AWSClusterTemplate]
served: [v1beta2]
since: v2.0.0
contract: v1beta1
dropped: {v1alpha4: v2.0.0, v1beta1: v2.4.0}
---
provider: AWS
release: v2.11.1
group: infrastructure.cluster.x-k8s.io
kinds: [AWSManagedCluster]
served: [v1beta2]
since: v2.0.0
contract: v1beta1
dropped: {v1alpha3: v2.0.0}
---
provider: AWS
release: v2.11.1
group: infrastructure.cluster.x-k8s.io
kinds: [AWSManagedClusterTemplate]
served: [v1beta2]
since: v2.9.0
contract: v1beta1
---
provider: AWS
release: v2.11.1
group: infrastructure.cluster.x-k8s.io
kinds: [ROSACluster]
served: [v1beta2]
since: v2.3.0
contract: v1beta1
---
provider: AWS
release: v2.11.1
group: infrastructure.cluster.x-k8s.io
kinds: [ROSAMachinePool]
served: [v1beta2]
since: v2.4.0
contract: v1beta1
---
provider: AWS
release: v2.11.1
group: infrastructure.cluster.x-k8s.io
kinds: [ROSANetwork, ROSARoleConfig]
served: [v1beta2]
since: v2.9.2
contract: v1beta1
---
provider: Azure
release: v1.26.0
group: infrastructure.cluster.x-k8s.io
kinds: [AzureASOManagedCluster, AzureASOManagedClusterTemplate, AzureASOManagedControlPlane,
  AzureASOManagedControlPlaneTemplate, AzureASOManagedMachinePool, AzureASOManagedMachinePoolTemplate]
served: [v1alpha1, v1beta1]
since: v1.20.0
contract: v1beta1
---
provider: Azure
release: v1.26.0
group: infrastructure.cluster.x-k8s.io
kinds: [AzureCluster, AzureMachine, AzureMachineTemplate]
served: [v1beta1]
since: v1.0.0
contract: v1beta1
dropped: {v1alpha2: v0.5.0, v1alpha3: v1.9.0, v1alpha4: v1.9.0}
---
provider: Azure
release: v1.26.0
group: infrastructure.cluster.x-k8s.io
kinds: [AzureClusterIdentity, AzureMachinePool, AzureManagedCluster, AzureManagedControlPlane,
  AzureManagedMachinePool]
served: [v1beta1]
since: v1.0.0
contract: v1beta1
dropped: {v1alpha3: v1.9.0, v1alpha4: v1.9.0}
---
provider: Azure
release: v1.26.0
group: infrastructure.cluster.x-k8s.io
kinds: [AzureClusterTemplate]
served: [v1beta1]
since: v1.2.0
contract: v1beta1
---
provider: Azure
release: v1.26.0
group: infrastructure.cluster.x-k8s.io
kinds: [AzureMachinePoolMachine]
served: [v1beta1]
since: v1.0.0
contract: v1beta1
dropped: {v1alpha4: v1.9.0}
---
provider: Azure
release: v1.26.0
group: infrastructure.cluster.x-k8s.io
kinds: [AzureManagedClusterTemplate, AzureManagedControlPlaneTemplate, AzureManagedMachinePoolTemplate]
served: [v1beta1]
since: v1.12.0
contract: v1beta1
---
provider: Cluster API
release: v1.14.0
group: addons.cluster.x-k8s.io
kinds: [ClusterResourceSet, ClusterResourceSetBinding]
served: [v1beta1, v1beta2]
since: v1.11.0
contract: v1beta2
dropped: {v1alpha3: v1.5.0, v1alpha4: v1.6.0}
---
provider: Cluster API
release: v1.14.0
group: cluster.x-k8s.io
kinds: [Cluster, Machine, MachineDeployment, MachineSet]
served: [v1beta1, v1beta2]
since: v1.11.0
contract: v1beta2
dropped: {v1alpha2: v0.4.0, v1alpha3: v1.5.0, v1alpha4: v1.6.0}
---
provider: Cluster API
release: v1.14.0
group: cluster.x-k8s.io
kinds: [ClusterClass]
served: [v1beta1, v1beta2]
since: v1.11.0
contract: v1beta2
dropped: {v1alpha4: v1.6.0}
---
provider: Cluster API
release: v1.14.0
group: cluster.x-k8s.io
kinds: [MachineDrainRule]
served: [v1beta1, v1beta2]
since: v1.11.0
contract: v1beta2
---
provider: Cluster API
release: v1.14.0
group: cluster.x-k8s.io
kinds: [MachineHealthCheck, MachinePool]
served: [v1beta1, v1beta2]
since: v1.11.0
contract: v1beta2
dropped: {v1alpha3: v1.5.0, v1alpha4: v1.6.0}
---
provider: Cluster API
release: v1.14.0
group: ipam.cluster.x-k8s.io
kinds: [IPAddress, IPAddressClaim]
served: [v1alpha1, v1beta1, v1beta2]
since: v1.11.0
contract: v1beta2
---
provider: Cluster API
release: v1.14.0
group: runtime.cluster.x-k8s.io
kinds: [ExtensionConfig]
served: [v1alpha1, v1beta2]
since: v1.11.0
contract: v1beta2
---
provider: Cluster API Operator
release: v0.28.0
group: operator.cluster.x-k8s.io
kinds: [AddonProvider]
served: [v1alpha2]
since: v0.6.0
---
provider: Cluster API Operator
release: v0.28.0
group: operator.cluster.x-k8s.io
kinds: [BootstrapProvider, ControlPlaneProvider, CoreProvider, InfrastructureProvider]
served: [v1alpha2]
since: v0.6.0
dropped: {v1alpha1: v0.20.0}
---
provider: Cluster API Operator
release: v0.28.0
group: operator.cluster.x-k8s.io
kinds: [IPAMProvider]
served: [v1alpha2]
since: v0.8.0
---
provider: Cluster API Operator
release: v0.28.0
group: operator.cluster.x-k8s.io
kinds: [RuntimeExtensionProvider]
served: [v1alpha2]
since: v0.10.0
---
provider: Docker
release: v1.14.0
group: infrastructure.cluster.x-k8s.io
kinds: [DevCluster, DevClusterTemplate, DevMachine, DevMachineTemplate, DockerMachinePoolTemplate]
served: [v1beta1, v1beta2]
since: v1.11.0
contract: v1beta2
---
provider: Docker
release: v1.14.0
group: infrastructure.cluster.x-k8s.io
kinds: [DevMachinePool, DevMachinePoolTemplate]
served: [v1beta2]
since: v1.13.0
contract: v1beta2
---
provider: Docker
release: v1.14.0
group: infrastructure.cluster.x-k8s.io
kinds: [DockerCluster, DockerMachine, DockerMachinePool, DockerMachineTemplate]
served: [v1beta1, v1beta2]
since: v1.11.0
contract: v1beta2
dropped: {v1alpha3: v1.5.0, v1alpha4: v1.6.0}
---
provider: Docker
release: v1.14.0
group: infrastructure.cluster.x-k8s.io
kinds: [DockerClusterTemplate]
served: [v1beta1, v1beta2]
since: v1.11.0
contract: v1beta2
dropped: {v1alpha4: v1.6.0}
---
provider: GCP
release: v1.12.0
group: bootstrap.cluster.x-k8s.io
kinds: [GKEConfig, GKEConfigTemplate]
served: [v1beta1]
since: v1.11.0
contract: v1beta1
---
provider: GCP
release: v1.12.0
group: infrastructure.cluster.x-k8s.io
kinds: [GCPCluster, GCPMachine, GCPMachineTemplate]
served: [v1beta1]
since: v1.0.0
contract: v1beta1
dropped: {v1alpha3: v1.6.0, v1alpha4: v1.6.0}
---
provider: GCP
release: v1.12.0
group: infrastructure.cluster.x-k8s.io
kinds: [GCPClusterTemplate]
served: [v1beta1]
since: v1.0.0
contract: v1beta1
dropped: {v1alpha4: v1.6.0}
---
provider: GCP
release: v1.12.0
group: infrastructure.cluster.x-k8s.io
kinds: [GCPMachinePool]
served: [v1beta1]
since: v1.12.0
contract: v1beta1
---
provider: GCP
release: v1.12.0
group: infrastructure.cluster.x-k8s.io
kinds: [GCPManagedCluster, GCPManagedControlPlane, GCPManagedMachinePool]
served: [v1beta1]
since: v1.3.0
contract: v1beta1
---
provider: GCP
release: v1.12.0
group: infrastructure.cluster.x-k8s.io
kinds: [GCPManagedClusterTemplate, GCPManagedControlPlaneTemplate, GCPManagedMachinePoolTemplate]
served: [v1beta1]
since: v1.11.0
contract: v1beta1
---
provider: Helm add-on
release: v0.6.4
group: addons.cluster.x-k8s.io
kinds: [HelmChartProxy, HelmReleaseProxy]
served: [v1alpha1]
since: v0.2.0
contract: v1beta2
---
provider: Hetzner
release: v1.1.8
group: infrastructure.cluster.x-k8s.io
kinds: [HCloudMachine, HCloudMachineTemplate, HCloudRemediation, HCloudRemediationTemplate,
  HetznerBareMetalHost, HetznerBareMetalMachine, HetznerBareMetalMachineTemplate,
  HetznerBareMetalRemediation, HetznerBareMetalRemediationTemplate, HetznerCluster,
  HetznerClusterTemplate]
served: [v1beta1]
since: v1.0.0
contract: v1beta1
---
provider: IBM Cloud
release: v0.14.0
group: infrastructure.cluster.x-k8s.io
kinds: [IBMPowerVSCluster, IBMPowerVSMachine, IBMPowerVSMachineTemplate]
served: [v1beta2, v1beta3]
since: v0.14.0
contract: v1beta2
dropped: {v1alpha4: v0.4.0, v1beta1: v0.14.0}
---
provider: IBM Cloud
release: v0.14.0
group: infrastructure.cluster.x-k8s.io
kinds: [IBMPowerVSClusterTemplate, IBMPowerVSImage]
served: [v1beta2, v1beta3]
since: v0.14.0
contract: v1beta2
dropped: {v1beta1: v0.14.0}
---
provider: IBM Cloud
release: v0.14.0
group: infrastructure.cluster.x-k8s.io
kinds: [IBMVPCCluster, IBMVPCMachine, IBMVPCMachineTemplate]
served: [v1beta1, v1beta2]
since: v0.4.0
contract: v1beta1
dropped: {v1alpha3: v0.4.0, v1alpha4: v0.4.0}
---
provider: IBM Cloud
release: v0.14.0
group: infrastructure.cluster.x-k8s.io
kinds: [IBMVPCClusterTemplate]
served: [v1beta2]
since: v0.7.0
contract: v1beta1
---
provider: in-cluster IPAM
release: v1.0.3
group: ipam.cluster.x-k8s.io
kinds: [GlobalInClusterIPPool, InClusterIPPool]
served: [v1alpha1, v1alpha2]
since: v0.1.0
contract: v1beta1
---
provider: k0smotron
release: v2.1.0
group: bootstrap.cluster.x-k8s.io
kinds: [K0sControllerConfig, K0sWorkerConfig, K0sWorkerConfigTemplate]
served: [v1beta1, v1beta2]
since: v2.0.0
contract: v1beta2
---
provider: k0smotron
release: v2.1.0
group: controlplane.cluster.x-k8s.io
kinds: [K0sControlPlane, K0sControlPlaneTemplate, K0smotronControlPlane, K0smotronControlPlaneTemplate]
served: [v1beta1, v1beta2]
since: v2.0.0
contract: v1beta2
---
provider: k0smotron
release: v2.1.0
group: infrastructure.cluster.x-k8s.io
kinds: [PooledRemoteMachine, RemoteCluster, RemoteClusterTemplate, RemoteMachine,
  RemoteMachineTemplate]
served: [v1beta1, v1beta2]
since: v2.0.0
contract: v1beta2
---
provider: k0smotron
release: v2.1.0
group: k0smotron.io
kinds: [Cluster, JoinTokenRequest]
served: [v1beta1, v1beta2]
since: v2.0.0
contract: v1beta2
---
provider: k3s
release: v0.3.1
group: bootstrap.cluster.x-k8s.io
kinds: [KThreesConfig, KThreesConfigTemplate]
served: [v1beta1, v1beta2]
since: v0.2.0
contract: v1beta1
---
provider: k3s
release: v0.3.1
group: controlplane.cluster.x-k8s.io
kinds: [KThreesControlPlane]
served: [v1beta1, v1beta2]
since: v0.2.0
contract: v1beta1
---
provider: k3s
release: v0.3.1
group: controlplane.cluster.x-k8s.io
kinds: [KThreesControlPlaneTemplate]
served: [v1beta2]
since: v0.2.0
contract: v1beta1
---
provider: Kamaji
release: v0.20.0
group: controlplane.cluster.x-k8s.io
kinds: [KamajiControlPlane, KamajiControlPlaneTemplate]
served: [v1alpha2]
since: v0.20.0
contract: v1beta2
dropped: {v1alpha1: v0.20.0}
---
provider: kubeadm provider
release: v1.14.0
group: bootstrap.cluster.x-k8s.io
kinds: [KubeadmConfig, KubeadmConfigTemplate]
served: [v1beta1, v1beta2]
since: v1.11.0
contract: v1beta2
dropped: {v1alpha2: v0.4.0, v1alpha3: v1.5.0, v1alpha4: v1.6.0}
---
provider: kubeadm provider
release: v1.14.0
group: controlplane.cluster.x-k8s.io
kinds: [KubeadmControlPlane]
served: [v1beta1, v1beta2]
since: v1.11.0
contract: v1beta2
dropped: {v1alpha3: v1.5.0, v1alpha4: v1.6.0}
---
provider: kubeadm provider
release: v1.14.0
group: controlplane.cluster.x-k8s.io
kinds: [KubeadmControlPlaneTemplate]
served: [v1beta1, v1beta2]
since: v1.11.0
contract: v1beta2
dropped: {v1alpha4: v1.6.0}
---
provider: KubeVirt
release: v0.11.2
group: infrastructure.cluster.x-k8s.io
kinds: [KubevirtCluster, KubevirtMachine, KubevirtMachineTemplate]
served: [v1alpha1]
since: v0.1.0
contract: v1beta1
---
provider: KubeVirt
release: v0.11.2
group: infrastructure.cluster.x-k8s.io
kinds: [KubevirtClusterTemplate]
served: [v1alpha1]
since: v0.1.8
contract: v1beta1
---
provider: Linode
release: v0.10.10
group: infrastructure.cluster.x-k8s.io
kinds: [AddressSet, FirewallRule]
served: [v1alpha2]
since: v0.8.0
contract: v1beta2
---
provider: Linode
release: v0.10.10
group: infrastructure.cluster.x-k8s.io
kinds: [LinodeCluster]
served: [v1alpha2]
since: v0.4.0
contract: v1beta1
dropped: {v1alpha1: v0.8.0}
---
provider: Linode
release: v0.10.10
group: infrastructure.cluster.x-k8s.io
kinds: [LinodeClusterTemplate, LinodeMachine, LinodeMachineTemplate, LinodeObjectStorageBucket,
  LinodeVPC]
served: [v1alpha2]
since: v0.6.0
contract: v1beta1
dropped: {v1alpha1: v0.8.0}
---
provider: Linode
release: v0.10.10
group: infrastructure.cluster.x-k8s.io
kinds: [LinodeFirewall]
served: [v1alpha2]
since: v0.6.1
contract: v1beta2
---
provider: Linode
release: v0.10.10
group: infrastructure.cluster.x-k8s.io
kinds: [LinodeObjectStorageKey, LinodePlacementGroup]
served: [v1alpha2]
since: v0.6.0
contract: v1beta2
---
provider: Metal3
release: v1.13.2
group: infrastructure.cluster.x-k8s.io
kinds: [Metal3Cluster, Metal3Machine, Metal3MachineTemplate]
served: [v1beta1, v1beta2]
since: v1.13.0
contract: v1beta2
dropped: {v1alpha2: v0.4.2, v1alpha3: v0.5.0, v1alpha4: v1.1.1, v1alpha5: v1.6.0}
---
provider: Metal3
release: v1.13.2
group: infrastructure.cluster.x-k8s.io
kinds: [Metal3ClusterTemplate]
served: [v1beta1, v1beta2]
since: v1.13.0
contract: v1beta2
---
provider: Metal3
release: v1.13.2
group: infrastructure.cluster.x-k8s.io
kinds: [Metal3Data, Metal3DataClaim, Metal3DataTemplate, Metal3Remediation, Metal3RemediationTemplate]
served: [v1beta1, v1beta2]
since: v1.13.0
contract: v1beta2
dropped: {v1alpha4: v1.1.1, v1alpha5: v1.6.0}
---
provider: Metal3 IPAM
release: v1.13.2
group: ipam.metal3.io
kinds: [IPAddress, IPClaim, IPPool]
served: [v1alpha1]
since: v0.0.1
contract: v1beta2
---
provider: Nutanix
release: v1.10.3
group: infrastructure.cluster.x-k8s.io
kinds: [NutanixCluster, NutanixMachine]
served: [v1beta1]
since: v0.2.1
contract: v1beta1
dropped: {v1alpha4: v1.4.0}
---
provider: Nutanix
release: v1.10.3
group: infrastructure.cluster.x-k8s.io
kinds: [NutanixClusterTemplate]
served: [v1beta1]
since: v1.4.0
contract: v1beta1
---
provider: Nutanix
release: v1.10.3
group: infrastructure.cluster.x-k8s.io
kinds: [NutanixFailureDomain]
served: [v1beta1]
since: v1.7.0
contract: v1beta1
---
provider: Nutanix
release: v1.10.3
group: infrastructure.cluster.x-k8s.io
kinds: [NutanixMachineTemplate]
served: [v1beta1]
since: v0.2.1
contract: v1beta1
dropped: {v1alpha4: v1.5.0}
---
provider: Nutanix
release: v1.10.3
group: infrastructure.cluster.x-k8s.io
kinds: [NutanixMetro, NutanixMetroSite, NutanixVirtualHADomain]
served: [v1beta1]
since: v1.10.0
contract: v1beta1
---
provider: OpenStack
release: v0.14.7
group: infrastructure.cluster.x-k8s.io
kinds: [OpenStackCluster, OpenStackMachine, OpenStackMachineTemplate]
served: [v1beta1]
since: v0.10.0
contract: v1beta1
dropped: {v1alpha2: v0.3.0, v1alpha3: v0.8.0, v1alpha4: v0.8.0, v1alpha5: v0.10.0,
  v1alpha6: v0.11.0, v1alpha7: v0.12.0}
---
provider: OpenStack
release: v0.14.7
group: infrastructure.cluster.x-k8s.io
kinds: [OpenStackClusterIdentity]
served: [v1alpha1]
since: v0.14.0
contract: v1beta1
---
provider: OpenStack
release: v0.14.7
group: infrastructure.cluster.x-k8s.io
kinds: [OpenStackClusterTemplate]
served: [v1beta1]
since: v0.10.0
contract: v1beta1
dropped: {v1alpha4: v0.8.0, v1alpha5: v0.10.0, v1alpha6: v0.11.0, v1alpha7: v0.12.0}
---
provider: OpenStack
release: v0.14.7
group: infrastructure.cluster.x-k8s.io
kinds: [OpenStackFloatingIPPool]
served: [v1alpha1]
since: v0.10.0
contract: v1beta1
---
provider: OpenStack
release: v0.14.7
group: infrastructure.cluster.x-k8s.io
kinds: [OpenStackServer]
served: [v1alpha1]
since: v0.11.0
contract: v1beta1
---
provider: Proxmox
release: v0.9.0
group: infrastructure.cluster.x-k8s.io
kinds: [ProxmoxCluster, ProxmoxClusterTemplate, ProxmoxMachine, ProxmoxMachineTemplate]
served: [v1alpha1, v1alpha2]
since: v0.8.0
contract: v1beta2
---
provider: RKE2
release: v0.25.0
group: bootstrap.cluster.x-k8s.io
kinds: [RKE2Config, RKE2ConfigTemplate]
served: [v1beta1, v1beta2]
since: v0.22.0
contract: v1beta2
dropped: {v1alpha1: v0.22.0}
---
provider: RKE2
release: v0.25.0
group: controlplane.cluster.x-k8s.io
kinds: [RKE2ControlPlane, RKE2ControlPlaneTemplate]
served: [v1beta1, v1beta2]
since: v0.22.0
contract: v1beta2
dropped: {v1alpha1: v0.22.0}
---
provider: Talos
release: v0.6.12
group: bootstrap.cluster.x-k8s.io
kinds: [TalosConfig, TalosConfigTemplate]
served: [v1alpha2, v1alpha3]
since: v0.2.0
contract: v1beta1
---
provider: Talos
release: v0.5.12
group: controlplane.cluster.x-k8s.io
kinds: [TalosControlPlane]
served: [v1alpha3]
since: v0.1.0
contract: v1beta1
---
provider: vSphere
release: v1.16.1
group: infrastructure.cluster.x-k8s.io
kinds: [VSphereCluster, VSphereMachine, VSphereMachineTemplate]
served: [v1beta1, v1beta2]
since: v1.16.0
contract: v1beta2
dropped: {v1alpha2: v0.8.0, v1alpha3: v1.9.0, v1alpha4: v1.9.0}
---
provider: vSphere
release: v1.16.1
group: infrastructure.cluster.x-k8s.io
kinds: [VSphereClusterIdentity, VSphereDeploymentZone, VSphereFailureDomain, VSphereVM]
served: [v1beta1, v1beta2]
since: v1.16.0
contract: v1beta2
dropped: {v1alpha3: v1.9.0, v1alpha4: v1.9.0}
---
provider: vSphere
release: v1.16.1
group: infrastructure.cluster.x-k8s.io
kinds: [VSphereClusterTemplate]
served: [v1beta1, v1beta2]
since: v1.16.0
contract: v1beta2
dropped: {v1alpha4: v1.9.0}
---
provider: vSphere
release: v1.16.1
group: vmware.infrastructure.cluster.x-k8s.io
kinds: [ProviderServiceAccount, VSphereCluster, VSphereClusterTemplate, VSphereMachine,
  VSphereMachineTemplate]
served: [v1beta1, v1beta2]
since: v1.16.0
contract: v1beta2
