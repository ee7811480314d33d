/** What a schema gets wrong, or leaves unsaid, about one property. */
export interface Correction {
  /** The properties that tell a list's members apart. With none, each member is its own key. */
  readonly keys?: readonly string[];
  /** A read may leave it out although it is set. */
  readonly unreturned?: true;
  /** AWS adds members of its own to a list that is shorter than this. */
  readonly filledTo?: number;
  /** AWS deletes data when it is removed, or when a member of it is, if it is a list. */
  readonly holdsData?: true;
}

const PORTS = ["IpProtocol", "FromPort", "ToPort", "CidrIp", "CidrIpv6"];
/** Other resource types attach members to these lists. */
const ATTACHMENTS: Correction = { keys: [] };
const DATA: Correction = { holdsData: true };

/** By type, then by property names joined with `/`. */
export const CORRECTIONS: Readonly<Record<string, Readonly<Record<string, Correction>>>> = {
  "AWS::AutoScaling::AutoScalingGroup": { TargetGroupARNs: ATTACHMENTS },
  "AWS::Cassandra::Table": { RegularColumns: DATA },
  "AWS::DynamoDB::GlobalTable": { Replicas: DATA, GlobalSecondaryIndexes: DATA, StreamSpecification: DATA },
  "AWS::EC2::SecurityGroup": {
    SecurityGroupIngress: {
      keys: [...PORTS, "SourcePrefixListId", "SourceSecurityGroupId", "SourceSecurityGroupName"],
    },
    SecurityGroupEgress: { keys: [...PORTS, "DestinationPrefixListId", "DestinationSecurityGroupId"] },
  },
  "AWS::EC2::VPNConnection": { VpnTunnelOptionsSpecifications: { filledTo: 2 } },
  "AWS::ElasticBeanstalk::ConfigurationTemplate": {
    OptionSettings: { keys: ["Namespace", "OptionName", "ResourceName"] },
  },
  "AWS::IAM::Group": { ManagedPolicyArns: ATTACHMENTS },
  "AWS::IAM::Role": { ManagedPolicyArns: ATTACHMENTS },
  "AWS::IAM::User": { ManagedPolicyArns: ATTACHMENTS, Groups: ATTACHMENTS },
  "AWS::RDS::DBInstance": { AdditionalStorageVolumes: DATA },
  "AWS::Redshift::Cluster": { Port: { unreturned: true } },
  "AWS::SSMIncidents::ReplicationSet": { Regions: DATA },
  "AWS::SageMaker::Cluster": { InstanceGroups: DATA, RestrictedInstanceGroups: DATA },
  "AWS::SecretsManager::Secret": { ReplicaRegions: DATA },
};
