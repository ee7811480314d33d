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
  /** AWS answers an empty list with members of its own. */
  readonly filledWhenEmpty?: true;
}

const PORTS = ["IpProtocol", "FromPort", "ToPort", "CidrIp", "CidrIpv6"];
const OPTIONS: Correction = { keys: ["Namespace", "OptionName", "ResourceName"] };
/** Other resource types attach members to these lists. */
const ATTACHMENTS: Correction = { keys: [] };

/** By type, then by property names joined with `/`. */
export const CORRECTIONS: Readonly<Record<string, Readonly<Record<string, Correction>>>> = {
  "AWS::AutoScaling::AutoScalingGroup": { TargetGroupARNs: ATTACHMENTS },
  "AWS::CloudTrail::Trail": { EventSelectors: { filledWhenEmpty: true } },
  "AWS::EC2::SecurityGroup": {
    SecurityGroupIngress: {
      keys: [...PORTS, "SourcePrefixListId", "SourceSecurityGroupId", "SourceSecurityGroupName"],
    },
    SecurityGroupEgress: { keys: [...PORTS, "DestinationPrefixListId", "DestinationSecurityGroupId"] },
  },
  "AWS::ElasticBeanstalk::ConfigurationTemplate": { OptionSettings: OPTIONS },
  "AWS::ElasticBeanstalk::Environment": { OptionSettings: OPTIONS },
  // These short names read back as their long ones.
  "AWS::GuardDuty::Filter": Object.fromEntries(
    ["Eq", "Neq", "Gt", "Gte", "Lt", "Lte"].map((name) => [`FindingCriteria/Criterion/${name}`, { unreturned: true }]),
  ),
  "AWS::IAM::Group": { ManagedPolicyArns: ATTACHMENTS },
  "AWS::IAM::Role": { ManagedPolicyArns: ATTACHMENTS },
  "AWS::IAM::User": { ManagedPolicyArns: ATTACHMENTS, Groups: ATTACHMENTS },
  "AWS::MemoryDB::User": { AccessString: { readsAs: '$replace(AccessString, " +", " -@all +", 1)' } },
};
