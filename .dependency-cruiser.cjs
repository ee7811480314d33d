// Imports point one way, toward src/model. Each layer lists the others that it may use.
const LAYERS = {
  model: [],
  manifests: ["model"],
  protobuf: ["model"],
  compose: ["model", "manifests", "protobuf"],
  engine: ["model"],
  aws: ["model"],
  tfplugin: ["model"],
  stores: ["model", "aws/(credential-chain|deadline|network/network-error|region|transport)"],
  kinds: ["model", "manifests", "aws", "tfplugin", "program/(custom-kind|api-error|symbols)"],
  sandbox: ["model/clock"],
  operator: ["model", "manifests", "engine", "aws", "kinds"],
  program: ["model", "manifests"],
  stack: ["model", "manifests", "compose", "engine", "aws", "stores", "kinds", "sandbox", "program"],
  library: ["model", "manifests", "compose", "engine", "stores", "program", "stack"],
  pulumi: ["model", "manifests", "protobuf", "engine", "aws", "stores", "kinds", "stack"],
  testing: ["model", "manifests", "engine", "aws", "kinds", "sandbox", "program", "library"],
  cli: ["model", "manifests", "compose", "engine", "aws", "stores", "kinds", "sandbox", "operator", "pulumi", "stack"],
};

module.exports = {
  forbidden: [
    ...Object.entries(LAYERS).map(([layer, allowed]) => ({
      name: `layer-${layer}`,
      severity: "error",
      from: { path: `^src/${layer}/` },
      to: { path: "^src/", pathNot: `^src/(${[layer, ...allowed].join("|")})[/.]` },
    })),
    {
      name: "unlisted-layer",
      severity: "error",
      from: { path: "^src/", pathNot: `^src/(index\\.ts$|(${Object.keys(LAYERS).join("|")})/)` },
      to: {},
    },
    {
      name: "sdk-only-in-aws-and-kinds",
      severity: "error",
      from: { path: "^src/(model|manifests|compose|engine|cli|operator|program|stack|library)/" },
      to: { path: "node_modules/@(aws-sdk|smithy)/" },
    },
    {
      name: "no-cycles",
      severity: "error",
      from: { path: "^src/" },
      // Type imports count too, since `tsPreCompilationDeps` is on.
      to: { circular: true },
    },
    { name: "no-unresolved", severity: "error", from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
