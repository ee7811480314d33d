export const USE_AN_EMULATOR = "pass --endpoint-url with an emulator such as moto";

export const SANDBOX_LIMIT = `the sandbox only plans this kind. To apply it, ${USE_AN_EMULATOR}`;
