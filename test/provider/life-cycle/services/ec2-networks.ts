import {
  described,
  each,
  inVpc,
  listed,
  oneSubnet,
  part,
  ref,
  retag,
  stageOf,
  tagged,
  vpc,
  within,
} from "../network.ts";
import type { Context, Sample } from "../samples.ts";

const inside = (context: Context, kind: string, suffix: string, fields: object = {}) =>
  part(context, kind, suffix, { ...inVpc(context), ...fields });

const group = (context: Context) => [
  ...vpc(context),
  inside(context, "ec2.SecurityGroup", "group", { name: context.name, description: "a sample" }),
];

const rulesIn = (list: string) =>
  within("DescribeSecurityGroups", "securityGroupInfo", (item) =>
    listed(item, list).flatMap((rule) =>
      listed(rule, "ipRanges").map(({ cidrIp, description }) => [rule.fromPort, cidrIp, description]),
    ),
  );

const rule = (kind: string, list: string): Sample => ({
  kind,
  needs: group,
  fields: (context) => ({
    ...tagged(context),
    securityGroupIdRef: ref(context, "group"),
    ipProtocol: "tcp",
    fromPort: 5432,
    toPort: 5432,
    cidrIpv4: "10.30.0.0/16",
    description: "the database",
  }),
  change: () => ({ description: "something else" }),
  read: rulesIn(list),
  idFromAws: true,
});

const transit = (context: Context) => part(context, "ec2.TransitGateway", "transit");
const transitTable = (context: Context) =>
  part(context, "ec2.TransitGatewayRouteTable", "table", { transitGatewayIdRef: ref(context, "transit") });

export const samples: Sample[] = [
  {
    kind: "ec2.VPC",
    fields: (context) => ({ ...tagged(context), cidrBlock: "10.20.0.0/16", enableDnsHostnames: true }),
    change: () => ({ enableDnsHostnames: false }),
    read: async (context) =>
      Promise.all(
        (await described(context, "DescribeVpcs", "vpcSet")).map(async ({ vpcId = "" }) => {
          const parameters = { VpcId: vpcId, Attribute: "enableDnsHostnames" };
          return (await context.outsider.query("ec2", "DescribeVpcAttribute", parameters)).enableDnsHostnames;
        }),
      ),
    idFromAws: true,
    kills: true,
    quick: true,
  },
  {
    kind: "ec2.Subnet",
    needs: vpc,
    fields: (context) => ({ ...inVpc(context), cidrBlock: "10.20.4.0/24", mapPublicIpOnLaunch: true }),
    change: () => ({ mapPublicIpOnLaunch: false }),
    read: each("DescribeSubnets", "subnetSet", (item) => item.mapPublicIpOnLaunch),
    idFromAws: true,
    kills: true,
  },
  {
    kind: "ec2.RouteTable",
    needs: vpc,
    fields: inVpc,
    change: retag,
    read: each("DescribeRouteTables", "routeTableSet"),
    idFromAws: true,
    kills: true,
  },
  {
    kind: "ec2.Route",
    needs: (context) => [
      ...vpc(context),
      inside(context, "ec2.RouteTable", "table"),
      inside(context, "ec2.InternetGateway", "out"),
    ],
    fields: (context) => ({
      region: context.region,
      routeTableIdRef: ref(context, "table"),
      destinationCidrBlock: "0.0.0.0/0",
      gatewayIdRef: ref(context, "out"),
    }),
    read: within("DescribeRouteTables", "routeTableSet", (item) =>
      listed(item, "routeSet").flatMap((route) => (route.gatewayId === "local" ? [] : route.destinationCidrBlock)),
    ),
    kills: true,
  },
  {
    kind: "ec2.RouteTableAssociation",
    needs: (context) => [...oneSubnet(context), inside(context, "ec2.RouteTable", "table")],
    fields: (context) => ({
      region: context.region,
      routeTableIdRef: ref(context, "table"),
      subnetIdRef: ref(context, "a"),
    }),
    read: within("DescribeRouteTables", "routeTableSet", (item) =>
      listed(item, "associationSet").map(({ main }) => main),
    ),
    idFromAws: true,
    kills: true,
  },
  {
    kind: "ec2.InternetGateway",
    needs: vpc,
    fields: inVpc,
    change: retag,
    read: each("DescribeInternetGateways", "internetGatewaySet", (item) => [
      stageOf(item),
      listed(item, "attachmentSet").length,
    ]),
    idFromAws: true,
    kills: true,
  },
  {
    kind: "ec2.EgressOnlyInternetGateway",
    needs: vpc,
    fields: inVpc,
    change: retag,
    read: each("DescribeEgressOnlyInternetGateways", "egressOnlyInternetGatewaySet"),
    idFromAws: true,
  },
  {
    kind: "ec2.EIP",
    fields: (context) => ({ ...tagged(context), domain: "vpc" }),
    change: retag,
    read: each("DescribeAddresses", "addressesSet"),
    idFromAws: true,
    kills: true,
  },
  {
    kind: "ec2.NATGateway",
    needs: (context) => [...oneSubnet(context), part(context, "ec2.EIP", "address", { domain: "vpc" })],
    fields: (context) => ({
      ...tagged(context),
      subnetIdRef: ref(context, "a"),
      allocationIdRef: ref(context, "address"),
    }),
    change: retag,
    read: each("DescribeNatGateways", "natGatewaySet"),
    idFromAws: true,
  },
  {
    kind: "ec2.SecurityGroup",
    needs: vpc,
    fields: (context) => ({ ...inVpc(context), name: context.name, description: "a sample" }),
    change: retag,
    read: each("DescribeSecurityGroups", "securityGroupInfo", (item) => [
      stageOf(item),
      listed(item, "ipPermissionsEgress").length,
    ]),
    idFromAws: true,
    kills: true,
  },
  {
    kind: "ec2.SecurityGroupRule",
    needs: group,
    fields: (context) => ({
      region: context.region,
      securityGroupIdRef: ref(context, "group"),
      type: "ingress",
      protocol: "tcp",
      fromPort: 443,
      toPort: 443,
      cidrBlocks: ["10.30.0.0/16"],
    }),
    read: rulesIn("ipPermissions"),
    kills: true,
  },
  { ...rule("ec2.SecurityGroupIngressRule", "ipPermissions"), kills: true },
  rule("ec2.SecurityGroupEgressRule", "ipPermissionsEgress"),
  {
    kind: "ec2.NetworkACL",
    needs: vpc,
    fields: inVpc,
    change: retag,
    read: each("DescribeNetworkAcls", "networkAclSet"),
    idFromAws: true,
    // No kills: moto reports a deleted one with the error code of a route table.
  },
  {
    kind: "ec2.NetworkACLRule",
    needs: (context) => [...vpc(context), inside(context, "ec2.NetworkACL", "acl")],
    fields: (context) => ({
      region: context.region,
      networkAclIdRef: ref(context, "acl"),
      ruleNumber: 120,
      protocol: "tcp",
      ruleAction: "allow",
      cidrBlock: "10.30.0.0/16",
      fromPort: 22,
      toPort: 22,
    }),
    read: within("DescribeNetworkAcls", "networkAclSet", (item) =>
      listed(item, "entrySet").flatMap((entry) => (entry.ruleNumber === "120" ? entry.cidrBlock : [])),
    ),
    kills: true,
  },
  {
    kind: "ec2.VPCEndpoint",
    needs: vpc,
    fields: (context) => ({ ...inVpc(context), serviceName: `com.amazonaws.${context.region}.s3` }),
    change: retag,
    read: each("DescribeVpcEndpoints", "vpcEndpointSet"),
    idFromAws: true,
  },
  {
    kind: "ec2.VPCDHCPOptions",
    fields: (context) => ({ ...tagged(context), domainName: "corp.example", domainNameServers: ["10.20.0.2"] }),
    change: retag,
    read: each("DescribeDhcpOptions", "dhcpOptionsSet"),
    idFromAws: true,
  },
  {
    kind: "ec2.VPCIPv4CidrBlockAssociation",
    needs: vpc,
    fields: (context) => ({ region: context.region, vpcIdRef: ref(context, "vpc"), cidrBlock: "10.21.0.0/16" }),
    read: within("DescribeVpcs", "vpcSet", (item) =>
      listed(item, "cidrBlockAssociationSet").flatMap(({ cidrBlock, cidrBlockState }) =>
        cidrBlock !== item.cidrBlock && /"associated"/.test(JSON.stringify(cidrBlockState)) ? cidrBlock : [],
      ),
    ),
    idFromAws: true,
  },
  {
    kind: "ec2.VPCPeeringConnection",
    needs: (context) => [...vpc(context), part(context, "ec2.VPC", "peer", { cidrBlock: "10.40.0.0/16" })],
    fields: (context) => ({ ...inVpc(context), peerVpcIdRef: ref(context, "peer"), autoAccept: true }),
    change: retag,
    read: within("DescribeVpcPeeringConnections", "vpcPeeringConnectionSet", (item) =>
      /"active"/.test(JSON.stringify(item.status)) ? [stageOf(item)] : [],
    ),
    idFromAws: true,
  },
  {
    kind: "ec2.NetworkInterface",
    needs: oneSubnet,
    fields: (context) => ({ ...tagged(context), subnetIdRef: ref(context, "a"), description: "ours" }),
    change: () => ({ description: "theirs" }),
    read: each("DescribeNetworkInterfaces", "networkInterfaceSet", (item) => item.description),
    idFromAws: true,
  },
  {
    kind: "ec2.ManagedPrefixList",
    fields: (context) => ({
      ...tagged(context),
      name: context.name,
      addressFamily: "IPv4",
      maxEntries: 5,
      entry: [{ cidr: "10.30.0.0/16", description: "the office" }],
    }),
    change: retag,
    read: within("DescribeManagedPrefixLists", "prefixListSet", (item) =>
      item.state === "delete-complete" ? [] : [stageOf(item)],
    ),
    idFromAws: true,
  },
  {
    kind: "ec2.FlowLog",
    needs: (context) => [...vpc(context), part(context, "s3.Bucket", "logs")],
    fields: (context) => ({
      ...inVpc(context),
      trafficType: "REJECT",
      logDestinationType: "s3",
      logDestination: `arn:aws:s3:::${context.name}-logs`,
    }),
    change: retag,
    read: each("DescribeFlowLogs", "flowLogSet"),
    idFromAws: true,
  },
  {
    kind: "ec2.CustomerGateway",
    fields: (context) => ({ ...tagged(context), type: "ipsec.1", bgpAsn: "65010", ipAddress: "198.51.100.7" }),
    change: retag,
    read: each("DescribeCustomerGateways", "customerGatewaySet"),
    idFromAws: true,
  },
  {
    kind: "ec2.VPNGateway",
    needs: vpc,
    fields: inVpc,
    change: retag,
    read: each("DescribeVpnGateways", "vpnGatewaySet"),
    idFromAws: true,
  },
  {
    kind: "ec2.TransitGateway",
    fields: (context) => ({ ...tagged(context), description: "ours" }),
    change: () => ({ description: "theirs" }),
    read: each("DescribeTransitGateways", "transitGatewaySet", (item) => item.description),
    idFromAws: true,
  },
  {
    kind: "ec2.TransitGatewayRouteTable",
    needs: (context) => [transit(context)],
    fields: (context) => ({ ...tagged(context), transitGatewayIdRef: ref(context, "transit") }),
    change: retag,
    read: each("DescribeTransitGatewayRouteTables", "transitGatewayRouteTables"),
    idFromAws: true,
  },
  {
    kind: "ec2.TransitGatewayVPCAttachment",
    needs: (context) => [...oneSubnet(context), transit(context)],
    fields: (context) => ({
      ...inVpc(context),
      transitGatewayIdRef: ref(context, "transit"),
      subnetIdRefs: [ref(context, "a")],
    }),
    change: retag,
    read: each("DescribeTransitGatewayVpcAttachments", "transitGatewayVpcAttachments"),
    idFromAws: true,
  },
  {
    kind: "ec2.TransitGatewayRoute",
    needs: (context) => [transit(context), transitTable(context)],
    fields: (context) => ({
      region: context.region,
      transitGatewayRouteTableIdRef: ref(context, "table"),
      destinationCidrBlock: "10.50.0.0/16",
      blackhole: true,
    }),
    read: async (context) => {
      const [table] = await described(context, "DescribeTransitGatewayRouteTables", "transitGatewayRouteTables");
      const found = await context.outsider.query("ec2", "SearchTransitGatewayRoutes", {
        TransitGatewayRouteTableId: table?.transitGatewayRouteTableId ?? "",
        "Filter.1.Name": "state",
        "Filter.1.Value.1": "blackhole",
      });
      return listed(found, "routeSet").map((route) => route.destinationCidrBlock);
    },
  },
];
