import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { SinkDescription } from "../../../src/sinks/describe.ts";
import { BASE_PATH } from "../../api/address.ts";
import { generatedForm } from "./generated.tsx";
import { httpForm } from "./http.tsx";
import type { SinkForm } from "./sink-form.ts";

async function fetchForms(): Promise<SinkForm[]> {
  const response = await fetch(`${BASE_PATH}openapi.json`);
  const kinds: SinkDescription[] = (await response.json())["x-destination-types"];
  return kinds.map((kind) => (kind.type === "http" ? httpForm(kind) : generatedForm(kind)));
}

/** A form for each kind that the server has. HTTP comes first. */
export function useSinkForms(): UseQueryResult<SinkForm[]> {
  return useQuery({ queryKey: ["sink-forms"], queryFn: fetchForms, staleTime: "static" });
}

/** Undefined while the kind's schema is loading. */
export function useSinkForm(type: string): SinkForm | undefined {
  return useSinkForms().data?.find((form) => form.type === type);
}
