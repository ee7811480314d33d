/** What a schema gets wrong, or leaves unsaid, about one property. */
export interface Correction {
  /** Whether the order of a list's members means anything. */
  readonly ordered?: boolean;
  /** The properties that tell a list's members apart. With none, each member is its own key. */
  readonly keys?: readonly string[];
  /** A `propertyTransform` that the schema lacks. */
  readonly readsAs?: string;
  /** A read may leave it out although it is set. */
  readonly unreturned?: true;
  /** AWS adds members of its own to a list that is shorter than this. */
  readonly filledTo?: number;
}

const PORTS = ["IpProtocol", "FromPort", "ToPort", "CidrIp", "CidrIpv6"];
const OPTIONS: Correction = { keys: ["Namespace", "OptionName", "ResourceName"] };
const ACCESS_RULES: Correction = { readsAs: '$replace(AccessString, " +", " -@all +", 1)' };
/** Other resource types attach members to these lists. */
const ATTACHMENTS: Correction = { keys: [] };

/** By type, then by property names joined with `/`. */
export const CORRECTIONS: Readonly<Record<string, Readonly<Record<string, Correction>>>> = {
  "AWS::AutoScaling::AutoScalingGroup": { TargetGroupARNs: ATTACHMENTS },
  "AWS::CloudTrail::Trail": { EventSelectors: { filledTo: 1 } },
  "AWS::EC2::SecurityGroup": {
    SecurityGroupIngress: {
      keys: [...PORTS, "SourcePrefixListId", "SourceSecurityGroupId", "SourceSecurityGroupName"],
    },
    SecurityGroupEgress: { keys: [...PORTS, "DestinationPrefixListId", "DestinationSecurityGroupId"] },
  },
  "AWS::EC2::VPNConnection": { VpnTunnelOptionsSpecifications: { filledTo: 2 } },
  "AWS::ElastiCache::User": { AccessString: ACCESS_RULES },
  "AWS::ElasticBeanstalk::ConfigurationTemplate": { OptionSettings: OPTIONS },
  "AWS::ElasticBeanstalk::Environment": { OptionSettings: OPTIONS },
  // These short names read back as their long ones.
  "AWS::GuardDuty::Filter": Object.fromEntries(
    ["Eq", "Neq", "Gt", "Gte", "Lt", "Lte"].map((name) => [`FindingCriteria/Criterion/${name}`, { unreturned: true }]),
  ),
  "AWS::IAM::Group": { ManagedPolicyArns: ATTACHMENTS },
  "AWS::IAM::Role": { ManagedPolicyArns: ATTACHMENTS },
  "AWS::IAM::User": { ManagedPolicyArns: ATTACHMENTS, Groups: ATTACHMENTS },
  "AWS::IoT::ThingType": { "ThingTypeProperties/SearchableAttributes": { ordered: false } },
  "AWS::MemoryDB::User": { AccessString: ACCESS_RULES },
  "AWS::Redshift::Cluster": { Port: { unreturned: true } },
};
