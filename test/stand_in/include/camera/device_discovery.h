#pragma once
#include "camera.h"
