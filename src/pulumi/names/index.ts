export { namePropertyOf, withAutoName } from "./auto-name.ts";
export { tokenOf } from "./case.ts";
export { checkNames, toCloudFormation, toPulumi, withAwsId } from "./convert.ts";
export { withDefaultTags } from "./default-tags.ts";
export { fieldToPulumi, formatPath, type Path, parsePath, pathToCloudFormation, pathToPulumi } from "./paths.ts";
export { withoutNulls } from "./plain.ts";
export { cloudFormationNameIn, pulumiNameIn } from "./properties.ts";
export { typeNameOf } from "./tokens.ts";
