ibwarden_unit_tests(rollout)
# A failure at every step takes minutes under the sanitizers.
target_compile_definitions(rollout_test PRIVATE STEP_STRIDE=$<IF:$<BOOL:${IBWARDEN_SANITIZE}>,9,1>)
