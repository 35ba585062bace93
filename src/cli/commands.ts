import type { Command } from "commander";
import type { CreateProgram } from "./completion/candidates.ts";

/**
 * The hand-written commands, keyed by the words that run them. Each is loaded only when it is needed.
 * An operation needs no entry here, because its command is generated. If a key matches an operation's command, the
 * loader receives that generated command to extend, and `runOperation(command)` runs its original action.
 * A command that talks to a server uses `withConnectionFlags` and `connect` (connection.ts), and prints through
 * terminal/. It fails by throwing: a CliError sets the exit code.
 */
export const COMMANDS: Record<string, (generated: Command, createProgram: CreateProgram) => Promise<Command>> = {
  serve: async () => (await import("./serve.ts")).serveCommand(),
  open: async () => (await import("./open.ts")).openCommand(),
  login: async () => (await import("./login/login.ts")).loginCommand(),
  logout: async () => (await import("./login/logout.ts")).logoutCommand(),
  migrate: async () => (await import("./migrate.ts")).migrateCommand(),
  send: async () => (await import("./send.ts")).sendCommand(),
  "events erase": async (generated) => (await import("./events/erase.ts")).withEraseQuestion(generated),
  "events export": async (generated) => (await import("./events/export.ts")).withExportFormats(generated),
  "events tail": async () => (await import("./tail.ts")).tailCommand(),
  apply: async () => (await import("./config/apply.ts")).applyCommand(),
  export: async () => (await import("./config/export.ts")).exportCommand(),
  "config apply": async () => (await import("./config/apply.ts")).applyCommand(),
  "config export": async () => (await import("./config/export.ts")).exportCommand(),
  "audit verify": async (generated) => (await import("./audit-verify.ts")).auditVerifyCommand(generated),
  doctor: async () => (await import("./doctor.ts")).doctorCommand(),
  listen: async () => (await import("./listen/index.ts")).listenCommand(),
  "events replay": async (generated) => (await import("./listen/replay.ts")).withForward(generated),
  mcp: async () => (await import("./mcp.ts")).mcpCommand(),
  backup: async () => (await import("./maintenance.ts")).backupCommand(),
  restore: async () => (await import("./maintenance.ts")).restoreCommand(),
  resume: async () => (await import("./resume.ts")).resumeCommand(),
  rekey: async () => (await import("./maintenance.ts")).rekeyCommand(),
  completion: async () => (await import("./completion/scripts.ts")).completionCommand(),
  __complete: async (_generated, createProgram) =>
    (await import("./completion/candidates.ts")).completeCommand(createProgram),
};
