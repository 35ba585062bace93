import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Files that start whole processes, or that run one long scenario. */
const SLOW_FILE =
  /\/test\/(process\/|services\/|cli\/|browser\/|chaos\/short-run|e2e\/(model|provider-traffic|listen)\.)/;

/** Starts slow files first, so that a run does not end with one worker busy and the others idle. */
export class SlowFilesFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const sorted = await super.sort(files);
    // Projects stay together, because a worker is reused only within one project.
    const projects = [...new Set(sorted.map(({ project }) => project))];
    const rank = ({ project, moduleId }: TestSpecification) =>
      2 * projects.indexOf(project) + (SLOW_FILE.test(moduleId) ? 0 : 1);
    return sorted.sort((a, b) => rank(a) - rank(b));
  }
}
