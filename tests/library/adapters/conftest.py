import asyncio
import inspect


def pytest_pyfunc_call(pyfuncitem):
    """LangChain's conformance tests include coroutines."""
    if not inspect.iscoroutinefunction(test := pyfuncitem.obj):
        return None
    asyncio.run(test(**{name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}))
    return True
