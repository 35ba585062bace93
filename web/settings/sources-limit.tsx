import { Checkbox, Stack } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { choicesOf, useSources } from "../api/directory.ts";
import { SelectField } from "../ui/fields.tsx";
import { type FormValues, fieldError } from "../ui/form-values.ts";

const REACH = [
  { value: "all", label: "All, also those added later" },
  { value: "some", label: "Only some" },
];

/** The sources that a key or a member is limited to. */
export function SourcesField({ before = null }: { before?: string[] | null }): ReactNode {
  const [reach, setReach] = useState(before ? "some" : "all");
  const sources = useSources().all.filter(({ id, archivedAt }) => !archivedAt || before?.includes(id));
  return (
    <>
      <SelectField
        name="sources"
        label="Sources"
        data={REACH}
        value={reach}
        onChange={({ target }) => setReach(target.value)}
      />
      {reach === "some" && (
        <Stack gap={6} mah={180} p={2} style={{ overflowY: "auto" }}>
          {choicesOf(sources).map(({ value, label }) => (
            <Checkbox key={value} name="source" value={value} label={label} defaultChecked={before?.includes(value)} />
          ))}
        </Stack>
      )}
    </>
  );
}

export function readSources(values: FormValues): string[] | null {
  if (values.exact("sources") !== "some") return null;
  if (values.all("source").length === 0) throw fieldError("sources", "choose at least one source");
  return values.all("source");
}

export function SourcesCell({ ids }: { ids: string[] | null }): ReactNode {
  const { nameOf } = useSources();
  const names = ids?.map(nameOf).join(", ");
  return names ? <span title={names}>{names}</span> : <span className="muted">All</span>;
}
