#include "test/support/test.h"

#include <stdlib.h>

static kiln_scope scope;

static void before_test(void)
{
    scope = kiln_scope_open();
    mark_launches();
}

static void after_test(void)
{
    kiln_scope_close(scope);
}

TCase *test_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, before_test, after_test);
    suite_add_tcase(suite, tests);
    return tests;
}

int main(void)
{
    SRunner *runner = srunner_create(test_suite());
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
