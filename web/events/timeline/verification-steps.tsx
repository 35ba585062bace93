import { Group } from "@mantine/core";
import { IconHourglass, IconShieldCheck, IconShieldOff, IconShieldX } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useProvider, useSources } from "../../api/directory.ts";
import type { EventDetail } from "../../api/types.ts";
import { Operators, Writers } from "../../sign-in/caller.tsx";
import { EditVerifierButton, ReverifyButton } from "../../sources/verifier-actions.tsx";
import { Ahead } from "../../ui/time.tsx";
import { Note, Step } from "./step.tsx";

export function VerificationSteps({ event }: { event: EventDetail }): ReactNode {
  const source = useSources().get(event.sourceId);
  const lookalike = useProvider(event.looksLike);
  const { verificationState: state, verification } = event;
  const again = verification.history.length > 0 ? " on a later check" : "";
  return (
    <>
      {verification.history.map((failure) => (
        <Step
          key={failure.checkedAt}
          icon={IconShieldX}
          tone={state === "failed" ? "bad" : "plain"}
          title={failure.reason === "quarantined" ? "Quarantined" : "Failed verification"}
          at={failure.checkedAt}
        >
          <Note>
            <code>{failure.reason}</code> · {failure.hint}
          </Note>
          {state === "failed" && failure === verification.history.at(-1) && (
            <>
              {verification.nextCheckAt && (
                <Note>
                  It is checked again <Ahead at={verification.nextCheckAt} />.
                </Note>
              )}
              {source && (source.verifier || failure.reason === "quarantined") && !event.erasedAt && (
                <Operators>
                  <Group gap="xs" mt={4}>
                    {failure.reason !== "quarantined" && (
                      <Writers>
                        <EditVerifierButton source={source}>Fix the verifier</EditVerifierButton>
                      </Writers>
                    )}
                    <ReverifyButton source={source} />
                  </Group>
                </Operators>
              )}
            </>
          )}
        </Step>
      ))}
      {state === "pending" && <Step icon={IconHourglass} tone="plain" title="Not checked yet" />}
      {state === "verified" && (
        <Step icon={IconShieldCheck} tone="good" title={`Verified${again}`}>
          <Note>A signature over the payload matched.</Note>
        </Step>
      )}
      {state === "authenticated" && (
        <Step icon={IconShieldCheck} tone="info" title={`Authenticated${again}`}>
          <Note>The sender's identity was proved, but no signature covers the whole payload.</Note>
        </Step>
      )}
      {state === "unattempted" && event.outcome !== "handshake" && (
        <Step icon={IconShieldOff} tone="plain" title="Verification unattempted">
          <Note>
            Its source had no verifier, so it is delivered unsigned.
            {lookalike && ` It looks like it comes from ${lookalike.name}.`}
          </Note>
          {source && !source.verifier && (
            <Writers>
              <Group mt={4}>
                <EditVerifierButton source={source} suggested={lookalike?.slug}>
                  Add a verifier
                </EditVerifierButton>
              </Group>
            </Writers>
          )}
        </Step>
      )}
    </>
  );
}
