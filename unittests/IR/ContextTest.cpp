//===- ContextTest.cpp - Values and their types ---------------------------===//

#include "fvs/IR/Context.h"
#include "gtest/gtest.h"

using namespace fvs;

namespace {

TEST(ContextTest, ListsEachValueOnceAndRanksIt) {
  Context Ctx;
  const Type *Small = Ctx.rangeType(1, 3);
  const Type *Pair = Ctx.create(
      Type{.K = Type::Record, .Fields = {{"a", Small}, {"b", Ctx.boolType()}}});
  std::pair<const Type *, uint64_t> Cases[] = {
      {Pair, 6},
      {Ctx.listType(Small, 0, 2), 13},
      {Ctx.setType(Pair), 64},
      {Ctx.mapType(Ctx.boolType(), Small), 9}};
  for (auto [T, Count] : Cases) {
    EXPECT_EQ(Ctx.countValues(*T), Count);
    ASSERT_EQ(Ctx.allValues(*T).size(), Count);
    for (auto [I, V] : llvm::enumerate(Ctx.allValues(*T))) {
      EXPECT_EQ(Ctx.rank(*T, V), I);
      EXPECT_TRUE(Ctx.contains(*T, V));
    }
    EXPECT_TRUE(Ctx.rank(*T, Ctx.defaultValue(*T)));
  }
  EXPECT_FALSE(Ctx.countValues(*Ctx.listType(Small)));
}

TEST(ContextTest, EqualMapsAreOneValue) {
  Context Ctx;
  const Type &Map = *Ctx.mapType(Ctx.boolType(), Ctx.rangeType(0, 5));
  Value Built = Ctx.defaultValue(Map);
  for (Value Key : {1, 0})
    Built = Ctx.replace(Map, Built, Key, 4);
  EXPECT_EQ(Built, Ctx.makeMap(Map, 4));
  EXPECT_EQ(Ctx.str(Map, Ctx.replace(Map, Built, 1, 0)), "[false: 4, true: 0]");
}

TEST(ContextTest, ASearchAddsOpaqueValuesToTheNamedOnes) {
  Context Ctx;
  const Type &User =
      *Ctx.create(Type{.K = Type::Opaque, .Name = "User", .SearchSize = 2});
  ASSERT_TRUE(Ctx.nameOpaque(User, Ctx.opaque("user1")));
  EXPECT_EQ(Ctx.str(*Ctx.listType(&User), Ctx.tuple(Ctx.allValues(User))),
            R"(["user1", "user2", "user3"])");
  EXPECT_FALSE(Ctx.nameOpaque(User, Ctx.opaque("late")));
}

} // namespace
